-- Whose fault each cause is. A note is nobody's: the file only needs a newer release.
SELECT
    cause, library,
    CASE WHEN bool_and(severity = 'note') THEN NULL WHEN min(fault) = max(fault) THEN min(fault) ELSE 'mixed' END AS fault
FROM content_findings SEMI JOIN repo_groups USING (content)
GROUP BY cause, library
