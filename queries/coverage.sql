-- How much has been scanned, and what could not be?
--
-- Repos by status, then their tokenizer.json files by status. A file that was read but lacks a conclusive
-- result on some reference version is `inconclusive`.

WITH file_counts AS (
    SELECT
        if(status = 'scanned' AND verdict = 'untested', 'inconclusive', status) AS state,
        hash(repo_id) AS repo, count(*) AS files, any_value(downloads) AS downloads
    FROM files
    GROUP BY state, repo
)
SELECT 'repos' AS level, status, count(*) AS count, sum(downloads)::BIGINT AS downloads FROM repos GROUP BY status
UNION ALL
SELECT 'files', state, sum(files)::BIGINT, sum(downloads)::BIGINT FROM file_counts GROUP BY state
ORDER BY level DESC, count DESC, status
