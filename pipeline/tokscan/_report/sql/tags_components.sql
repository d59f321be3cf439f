SELECT subject, ['component', slot, left(coalesce(type, ''), $longest)] AS tag, NULL::INTEGER AS slot, 0 AS gravity
FROM query_table($subjects) JOIN content_components USING (content)
