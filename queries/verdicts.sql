-- How many models have each verdict?
--
-- A repo counts once, under the gravest verdict of its files. One that could not be read is `untested`.

WITH ranks AS (
    FROM unnest(['broken', 'regressed', 'faulty', 'diverges', 'foreign', 'untested', 'needs_newer', 'healthy'])
        WITH ORDINALITY AS ranks(verdict, rank)
), judged AS MATERIALIZED (
    SELECT group_id, content, repos, downloads, rank
    FROM repo_groups
    LEFT JOIN contents USING (content)
    JOIN ranks ON ranks.verdict = coalesce(contents.verdict, 'untested')
    WHERE repo_groups.kind = 'file'
), reach AS (
    SELECT rank, sum(repos) AS repos, sum(downloads) AS downloads
    FROM (SELECT min(rank) AS rank, repos, downloads FROM judged GROUP BY group_id, repos, downloads)
    GROUP BY rank
)
SELECT verdict, files, coalesce(repos, 0)::BIGINT AS repos, coalesce(downloads, 0)::BIGINT AS downloads
FROM ranks
JOIN (SELECT rank, count(DISTINCT content) AS files FROM judged GROUP BY rank) USING (rank)
LEFT JOIN reach USING (rank)
ORDER BY rank
