SELECT repo_id, path, downloads, content, reference_library() AS library, version, effect, cause
FROM query_table($files) JOIN query_table($obstacles) USING (example)
