-- Each distinct content with its number, and its most downloaded repo. The most downloaded is 0.
WITH reach AS (
    SELECT
        content, min(kind) AS kind, count(*) AS repos, sum(downloads)::BIGINT AS downloads,
        min((repo, path)) AS top
    FROM (
        SELECT content, repo, min(kind) AS kind, min(path) AS path
        FROM query_table($holdings)
        WHERE content IS NOT NULL
        GROUP BY content, repo
    )
    JOIN query_table($repos) ON number = repo
    GROUP BY content
)
SELECT
    (row_number() OVER (ORDER BY reach.downloads DESC, top, kind, content) - 1)::INTEGER AS number,
    reach.* EXCLUDE (top), repo_id, top[2] AS path
FROM reach JOIN query_table($repos) AS holder ON holder.number = top[1]
