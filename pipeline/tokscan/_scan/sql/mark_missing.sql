-- The repos that a complete listing did not show. Without a token it could not have shown private ones.
SELECT * EXCLUDE (seq) REPLACE (
    'missing' AS status,
    'The Hub no longer lists it: deleted, renamed or made private.' AS error,
    files[:0] AS files, others[:0] AS others, attachments[:0] AS attachments, layers[:0] AS layers
)
FROM stored.repos
WHERE source = 'hub' AND status <> 'missing' AND seen_run < $started_run
    AND starts_with(lower(repo_id), $prefix) AND ($has_token OR private IS NOT TRUE)
