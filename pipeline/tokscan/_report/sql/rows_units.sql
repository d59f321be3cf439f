SELECT json_array(repo_id, path, kind, repos, downloads)
FROM query_table($units)
WHERE number BETWEEN $first AND $last
ORDER BY number
