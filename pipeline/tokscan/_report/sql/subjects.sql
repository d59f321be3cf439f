SELECT DISTINCT subject, content, kind, status FROM query_table($holdings)
