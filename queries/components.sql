-- How widely is each component used?
--
-- Counted from the JSON, so files that no version loads count too. Members of a Sequence count by themselves.
-- Added tokens are no step of the pipeline: `deprecation` counts those, as with option=lstrip.

WITH uses AS MATERIALIZED (
    SELECT DISTINCT hash(content) AS file, hash(slot, type) AS component FROM content_components
), holders AS MATERIALIZED (
    SELECT hash(content) AS file, group_id, repos, downloads FROM repo_groups
), reach AS (
    SELECT component, sum(repos)::BIGINT AS repos, sum(downloads)::BIGINT AS downloads
    FROM (SELECT DISTINCT component, group_id, repos, downloads FROM uses JOIN holders USING (file))
    GROUP BY component
), spread AS (
    SELECT component, count(*) AS files FROM uses SEMI JOIN holders USING (file) GROUP BY component
)
SELECT slot, type, files, repos, downloads
FROM (SELECT DISTINCT slot, type, hash(slot, type) AS component FROM content_components)
JOIN reach USING (component)
JOIN spread USING (component)
ORDER BY slot, repos DESC, type
