-- The contents that `diff` reads for the $examples. A file with its config takes some causes from the file alone.
SELECT content FROM query_table($examples)
UNION
SELECT sha256 FROM attachments SEMI JOIN query_table($examples) USING (content)
