SELECT count(DISTINCT content) AS lacking
FROM (
    SELECT content FROM content_findings WHERE line IS NOT NULL AND snippet IS NULL
    UNION ALL
    SELECT content FROM content_divergences WHERE kind = 'ids' AND NOT rare AND tokens IS NULL
)
SEMI JOIN (FROM contents WHERE rule_set <> $rule_set) USING (content)
WHERE content IN (SELECT content FROM subjects)
