-- How many repos and files of `scope` have each status and verdict.
SELECT 'repos' AS counted, status AS name, count(*) AS count FROM repos SEMI JOIN scope USING (repo_id) GROUP BY ALL
UNION ALL
SELECT
    CASE WHEN grouping(status) = 0 THEN 'files' ELSE 'verdicts' END, coalesce(status, verdict), count(*)
FROM files SEMI JOIN scope USING (repo_id)
GROUP BY GROUPING SETS (status, verdict)
ORDER BY count DESC, name
