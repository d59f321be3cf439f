-- The $changed rows that have an alert, in the shape that is summed up. The newly broken go by their reason.
SELECT
    * REPLACE (coalesce(cause, 'superseded') AS cause, coalesce(content, repo_id || '/' || path) AS content),
    if(alert = 'broken', reason, alert) AS section, false AS accepted
FROM query_table($changed)
WHERE alert IS NOT NULL
