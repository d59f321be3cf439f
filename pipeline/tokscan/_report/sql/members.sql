-- The $holdings by number alone.
SELECT repo, number AS unit, subject FROM query_table($holdings) LEFT JOIN query_table($units) USING (content)
