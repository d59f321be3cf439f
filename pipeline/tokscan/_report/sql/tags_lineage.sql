-- These belong to a repo and not to its files, so each row is both a member and its tag.
SELECT number AS repo, NULL::INTEGER AS unit, hash(tag) AS subject, tag, NULL::INTEGER AS slot, 0 AS gravity
FROM (
    SELECT repo_id, ['lineage', change, cause] AS tag FROM lineage
    UNION ALL
    SELECT repo_id, ['origin', cause, origin] FROM query_table($inherited) SEMI JOIN query_table($origins) USING (cause, origin)
)
JOIN query_table($repos) USING (repo_id)
