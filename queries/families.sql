-- Which models share a vocabulary?
--
-- A family is the files with one vocabulary, whatever tokens they add: mostly a base model and its fine-tunes.
-- `repos_at_fault` have a file that is broken, regressed or faulty.

WITH hits AS MATERIALIZED (
    SELECT
        vocabulary, vocabulary_size, verdict IN ('broken', 'regressed', 'faulty') AS at_fault,
        content, group_id, repos, downloads, top_repo, top_downloads
    FROM contents JOIN repo_groups USING (content)
    WHERE vocabulary IS NOT NULL
), reach AS (
    SELECT
        vocabulary, sum(repos)::BIGINT AS repos, sum(downloads)::BIGINT AS downloads,
        sum(if(at_fault, repos, 0))::BIGINT AS repos_at_fault, min((-top_downloads, top_repo))[2] AS top_repo
    FROM (
        SELECT vocabulary, group_id, repos, downloads, top_repo, top_downloads, bool_or(at_fault) AS at_fault
        FROM hits
        GROUP BY ALL
    )
    GROUP BY vocabulary
)
SELECT top_repo, vocabulary_size, files, repos, downloads, repos_at_fault, vocabulary
FROM reach
JOIN (
    SELECT vocabulary, max(vocabulary_size) AS vocabulary_size, count(DISTINCT content) AS files FROM hits GROUP BY ALL
) USING (vocabulary)
ORDER BY repos DESC, downloads DESC, vocabulary
