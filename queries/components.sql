-- How widely is each component used?
--
-- Counted from the JSON, so files that no version loads count too. Members of a Sequence count by themselves.

WITH hits AS (
    SELECT slot, type, hash(content) AS file, group_id, repos, downloads
    FROM content_components JOIN repo_groups USING (content)
), once AS (
    SELECT slot, type, file, group_id, any_value(repos) AS repos, any_value(downloads) AS downloads
    FROM hits
    GROUP BY GROUPING SETS ((slot, type, file), (slot, type, group_id))
)
SELECT
    slot, type, count(file) AS files,
    sum(repos) FILTER (file IS NULL)::BIGINT AS repos,
    sum(downloads) FILTER (file IS NULL)::BIGINT AS downloads
FROM once
GROUP BY slot, type
ORDER BY slot, repos DESC, type
