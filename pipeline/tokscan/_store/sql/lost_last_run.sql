-- The highest run id that any row names, if `runs` does not reach it.
WITH named AS (
    SELECT seen_run AS run_id FROM stored.repos
    UNION ALL SELECT run_id FROM stored.contents
    UNION ALL SELECT run_id FROM stored.history
    UNION ALL SELECT run_id FROM stored.unit_history
    UNION ALL SELECT run_id FROM stored.trend
    UNION ALL SELECT started_run FROM stored.listings
)
SELECT max(run_id) AS run_id
FROM named
HAVING max(run_id) > (SELECT coalesce(max(run_id), 0) FROM stored.runs)
