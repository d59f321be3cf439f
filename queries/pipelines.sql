-- Which combinations of components are in use?
--
-- A pipeline is a file's component types, slot by slot and in order. Options are no part of it.

WITH hits AS MATERIALIZED (
    FROM content_pipelines JOIN repo_groups USING (content)
), reach AS (
    SELECT
        pipeline, sum(repos)::BIGINT AS repos, sum(downloads)::BIGINT AS downloads,
        min((-top_downloads, top_repo))[2] AS top_repo
    FROM (SELECT DISTINCT pipeline, group_id, repos, downloads, top_repo, top_downloads FROM hits)
    GROUP BY pipeline
)
SELECT files, repos, downloads, top_repo, pipeline
FROM reach JOIN (SELECT pipeline, count(DISTINCT content) AS files FROM hits GROUP BY pipeline) USING (pipeline)
ORDER BY repos DESC, downloads DESC, pipeline
