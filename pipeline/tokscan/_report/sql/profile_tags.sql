SELECT *, (dense_rank() OVER (ORDER BY tag) - 1)::INTEGER AS tag_number
FROM (
    SELECT DISTINCT profile, tag, slot, gravity
    FROM query_table($tags)
    JOIN (SELECT profile, min(subject) AS subject FROM query_table($profiles) GROUP BY profile) USING (subject)
)
