SELECT count(DISTINCT repo_id) AS repos
FROM query_table($files)
WHERE example IN (SELECT unnest($examples::VARCHAR[]))
