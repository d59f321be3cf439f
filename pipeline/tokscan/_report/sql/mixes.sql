-- Each of the $numbered repos, or units if $of_units, with a key for the set of profiles that it holds.
WITH held AS (
    SELECT DISTINCT if($of_units, unit, repo) AS number, profile
    FROM query_table($members) JOIN query_table($profiles) USING (subject)
)
SELECT number, downloads, coalesce(mix, 0) AS mix
FROM query_table($numbered)
LEFT JOIN (SELECT number, hash(sum(profile)) AS mix FROM held GROUP BY number) USING (number)
