-- What would dropping a component or an option break, and how much is unknown?
--
-- Each repo counts once: it `uses` it, `does not use` it, or is `unknown`, as it has a file that could not be
-- read or parsed. `component-users` takes the same parameters and names the repos.
--
-- $type (optional): A component type, such as Metaspace.
-- $slot (optional): A slot, such as pre_tokenizer.
-- $option (optional): An option, such as byte_fallback. Without `value`, it must be set and not false.
-- $value (optional): The value of that option, such as true or first.

WITH parsed AS (
    SELECT content, bool_or(
        ($type IS NULL OR lower(type) = lower($type))
        AND ($slot IS NULL OR slot = $slot)
        AND CASE
            WHEN $option IS NULL THEN true
            WHEN $value IS NULL THEN (options ->> $option::VARCHAR) <> 'false'
            ELSE (options ->> $option::VARCHAR) = $value
        END
    ) AS uses
    FROM content_components
    GROUP BY content
), ranked AS MATERIALIZED (
    SELECT
        group_id, repos, downloads, content,
        CASE WHEN uses THEN 1 WHEN parsed.content IS NULL THEN 2 ELSE 3 END AS rank
    FROM repo_groups LEFT JOIN parsed USING (content)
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
