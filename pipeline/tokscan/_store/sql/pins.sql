-- The pin of each distinct file that has a verdict.
SELECT content, pins.* EXCLUDE (example)
FROM query_table($alike)
JOIN query_table($pins) AS pins USING (example)
SEMI JOIN (FROM contents WHERE kind = 'file' AND verdict <> 'untested') USING (content)
