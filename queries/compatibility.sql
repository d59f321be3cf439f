-- What share of the models works on each version?
--
-- A repo works if all its tokenizer files do, and fails if any does. It `ignores` if the version loads a file
-- and skips a feature that the file uses, which is known for the reference versions. The shares are of all
-- repos that have or may have a tokenizer, so an untested repo never counts as working.

-- Few files differ in their outcomes, so one file stands for all with its `profile`, and repos with the same
-- profiles are summed before any version is looked at.
WITH profiles AS MATERIALIZED (
    SELECT content, sum(hash(hash(library, version, outcome))) AS profile FROM content_outcomes GROUP BY content
), members AS MATERIALIZED (
    SELECT
        group_id, library, list(profile) AS profiles, any_value(repos) AS repos, any_value(downloads) AS downloads
    FROM repo_groups
    JOIN (SELECT DISTINCT library, unnest(kinds_read(library)) AS kind FROM versions) USING (kind)
    LEFT JOIN profiles USING (content)
    GROUP BY group_id, library
), groups AS MATERIALIZED (
    SELECT
        min(group_id) AS group_id, library, profiles, len(profiles) AS needed,
        sum(repos) AS repos, sum(downloads) AS downloads
    FROM members
    GROUP BY library, profiles
), outcomes AS MATERIALIZED (
    SELECT profile, library, version, outcome
    FROM content_outcomes JOIN (SELECT profile, min(content) AS content FROM profiles GROUP BY profile) USING (content)
), tested AS (
    SELECT
        group_id, library, version,
        count(*) AS answered, bool_or(outcome = 'fails') AS fails, bool_or(outcome = 'ignores') AS ignores
    FROM (SELECT group_id, library, unnest(profiles) AS profile FROM groups) JOIN outcomes USING (profile, library)
    GROUP BY group_id, library, version
), sums AS (
    SELECT
        library, version,
        CASE WHEN fails THEN 'fails' WHEN ignores THEN 'ignores' WHEN answered = needed THEN 'works' END AS outcome,
        sum(repos) AS repos, sum(downloads) AS downloads
    FROM tested JOIN groups USING (group_id, library)
    GROUP BY ALL
), totals AS (
    SELECT library, sum(repos) AS all_repos, sum(downloads) AS all_downloads
    FROM (SELECT DISTINCT library FROM versions WHERE 'file' IN kinds_read(library)) LEFT JOIN groups USING (library)
    GROUP BY library
    UNION ALL
    -- Every repo with a tokenizer.json is a case for the other readers of that file, whether or not it was tried.
    SELECT library, sum(repos), sum(downloads)
    FROM (
        SELECT DISTINCT reader.library, group_id, repos, downloads
        FROM (SELECT DISTINCT library FROM versions WHERE 'file' NOT IN kinds_read(library)) AS reader
        LEFT JOIN members ON members.library IN (
            reader.library, if(kinds_read(reader.library) = ['gguf'], NULL, reference_library())
        )
    )
    GROUP BY library
)
SELECT
    library, version,
    coalesce(sum(repos) FILTER (outcome = 'works'), 0)::BIGINT AS repos_working,
    coalesce(sum(repos) FILTER (outcome = 'ignores'), 0)::BIGINT AS repos_ignoring,
    coalesce(sum(repos) FILTER (outcome = 'fails'), 0)::BIGINT AS repos_failing,
    coalesce(all_repos, 0)::BIGINT - repos_working - repos_ignoring - repos_failing AS repos_untested,
    round(repos_working / nullif(all_repos, 0), 6) AS share_of_repos,
    coalesce(sum(downloads) FILTER (outcome = 'works'), 0)::BIGINT AS downloads_working,
    coalesce(sum(downloads) FILTER (outcome = 'ignores'), 0)::BIGINT AS downloads_ignoring,
    coalesce(sum(downloads) FILTER (outcome = 'fails'), 0)::BIGINT AS downloads_failing,
    coalesce(all_downloads, 0)::BIGINT - downloads_working - downloads_ignoring - downloads_failing
        AS downloads_untested,
    round(downloads_working / nullif(all_downloads, 0), 6) AS share_of_downloads
FROM versions JOIN totals USING (library) LEFT JOIN sums USING (library, version)
GROUP BY library, version, position, all_repos, all_downloads
ORDER BY library, position
