-- Every id that the explorer may need words for.
SELECT cause
FROM (
    SELECT content, cause FROM content_results WHERE cause IS NOT NULL
    UNION ALL SELECT content, unnest([cause, rule]) FROM content_findings
    UNION ALL SELECT content, cause FROM content_divergences
)
SEMI JOIN query_table($units) USING (content)
WHERE cause IS NOT NULL
UNION
SELECT cause FROM lineage WHERE cause IS NOT NULL
UNION
SELECT cause FROM query_table($inherited)
ORDER BY cause
