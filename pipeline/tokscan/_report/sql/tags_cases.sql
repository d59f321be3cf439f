SELECT subject, ['case', number::VARCHAR] AS tag, NULL::INTEGER AS slot, 0 AS gravity FROM query_table($examples)
