-- The repos that hold each unit.
SELECT to_json(list_sort(list_distinct(list(repo))))
FROM query_table($members)
WHERE unit BETWEEN $first AND $last
GROUP BY unit
ORDER BY unit
