-- What would dropping a component or an option break, and how much is unknown?
--
-- Each repo counts once: it `uses` it, `does not use` it, or is `unknown`, as it has a file that could not be
-- read or parsed, or what is asked for is not recorded. `component-users` takes the same parameters and names
-- the repos.
--
-- $type (optional): A component type, such as Metaspace, or AddedToken.
-- $slot (optional): A slot, such as pre_tokenizer, or added_tokens.
-- $option (optional): An option, such as byte_fallback or lstrip. Without `value`, it must be set and not false.
-- $value (optional): The value of that option, such as true or first.

WITH parsed AS (
    SELECT content, bool_or(is_meant) AS uses
    FROM stored.components_asked($type, $slot, $option, $value)
    GROUP BY content
), unlisted AS (
    SELECT content, true AS is_unlisted
    FROM contents
    WHERE added_tokens <> 'whole' AND stored.asks_for_added_tokens($type, $slot, $option)
), ranked AS MATERIALIZED (
    SELECT
        group_id, repos, downloads, content,
        CASE
            WHEN uses THEN 1
            WHEN uses IS NULL OR is_unlisted OR EXISTS (FROM stored.unrecorded_names($type, $slot, $option)) THEN 2
            ELSE 3
        END AS rank
    FROM repo_groups LEFT JOIN parsed USING (content) LEFT JOIN unlisted USING (content)
    WHERE kind = 'file'
), reach AS (
    SELECT rank, sum(repos) AS repos, sum(downloads) AS downloads
    FROM (SELECT min(rank) AS rank, repos, downloads FROM ranked GROUP BY group_id, repos, downloads)
    GROUP BY rank
)
SELECT
    usage, coalesce(files, 0) AS files,
    coalesce(repos, 0)::BIGINT AS repos, coalesce(downloads, 0)::BIGINT AS downloads
FROM unnest(['uses', 'unknown', 'does not use']) WITH ORDINALITY AS usages(usage, rank)
LEFT JOIN (SELECT rank, count(DISTINCT content) AS files FROM ranked GROUP BY rank) USING (rank)
LEFT JOIN reach USING (rank)
ORDER BY rank
