SELECT class::VARCHAR
FROM query_table($mixes) JOIN (SELECT number AS class, unnest(mixes) AS mix FROM query_table($classes)) USING (mix)
WHERE number BETWEEN $first AND $last
ORDER BY number
