SELECT run_id, status, coalesce(finished_at, started_at) AS ended_at
FROM runs
WHERE status <> 'running'
ORDER BY run_id
