-- The repos that have one of these $alerts among the $changed rows, each counted once.
SELECT count(*) AS repos, coalesce(sum(downloads), 0)::BIGINT AS downloads
FROM (SELECT DISTINCT repo_id, downloads FROM query_table($changed) WHERE list_contains($alerts::VARCHAR[], alert))
