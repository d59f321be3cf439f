-- Subjects with the same tags have one profile.
SELECT subject, hash(sum(DISTINCT hash(hash(tag, gravity)))) AS profile FROM query_table($tags) GROUP BY subject
