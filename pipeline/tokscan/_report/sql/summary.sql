WITH groups AS (
    SELECT DISTINCT group_id, repos, downloads FROM repo_groups WHERE kind = 'file'
), last_run AS (
    SELECT coalesce(finished_at, started_at) AS scanned_at, status AS run_status FROM runs ORDER BY run_id DESC LIMIT 1
)
SELECT
    (SELECT coalesce(sum(count), 0)::BIGINT FROM query_table($coverage) WHERE level = 'repos') AS repos,
    (SELECT coalesce(sum(repos), 0)::BIGINT FROM groups) AS tokenizer_repos,
    (SELECT coalesce(sum(downloads), 0)::BIGINT FROM groups) AS downloads,
    (SELECT count(DISTINCT content) FROM repo_groups WHERE kind = 'file') AS files,
    (SELECT coalesce(sum(repos), 0)::BIGINT FROM query_table($verdicts) WHERE verdict = 'untested') AS untested,
    (SELECT count(DISTINCT repo_id) FROM query_table($rare_divergences)) AS rare,
    EXISTS (FROM repo_groups WHERE kind <> 'file') AS attachments,
    (SELECT scanned_at FROM last_run) AS scanned_at,
    (SELECT run_status FROM last_run) AS run_status,
    reference_versions() AS reference
