-- All with the same tags form a class. The largest is 0, which keeps the column of classes short.
WITH sums AS MATERIALIZED (
    SELECT mix, min(number) AS example, count(*) AS size, sum(downloads) AS downloads FROM query_table($mixes) GROUP BY mix
), kept AS (
    SELECT DISTINCT ON (mix, slot, if(slot IS NULL, tag_number, NULL)) mix, tag_number
    FROM sums
    JOIN (SELECT repo, unit, subject FROM query_table($members)) ON example = if($of_units, unit, repo)
    JOIN query_table($profiles) USING (subject)
    JOIN query_table($profile_tags) USING (profile)
    ORDER BY gravity, tag_number
), classes AS (
    SELECT coalesce(tags, []) AS tags, list(mix) AS mixes, sum(size) AS size, sum(downloads) AS downloads
    FROM sums LEFT JOIN (SELECT mix, list_sort(list(tag_number)) AS tags FROM kept GROUP BY mix) USING (mix)
    GROUP BY ALL
)
SELECT row_number() OVER (ORDER BY size DESC, tags) - 1 AS number, mixes, json_array(size::BIGINT, downloads::BIGINT, tags) AS row
FROM classes
