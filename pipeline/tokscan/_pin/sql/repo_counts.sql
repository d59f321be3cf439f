SELECT
    (SELECT count(DISTINCT repo_id) FROM query_table($files)) AS judged,
    (SELECT count(*) FROM repos ANTI JOIN query_table($files) USING (repo_id) WHERE status <> 'missing') AS without_file
