-- Which few repos cover every combination of components?
--
-- One repo for each pipeline: one that anyone can download if there is one, then one that works somewhere,
-- then the most downloaded. `--from-file` reads the output, which makes it a test set for a library's CI.
--
-- Format: csv

WITH best AS (
    SELECT
        sha256 AS content,
        min((private IS NOT FALSE OR gated OR source = 'local', works_on = [], -downloads, repo_id)) AS choice
    FROM files
    GROUP BY sha256
), chosen AS (
    SELECT min(choice) AS choice FROM best JOIN content_pipelines USING (content) GROUP BY pipeline
)
SELECT choice[4] AS repo_id, -choice[3] AS downloads, count(*) AS pipelines
FROM chosen
GROUP BY ALL
ORDER BY downloads DESC, repo_id
