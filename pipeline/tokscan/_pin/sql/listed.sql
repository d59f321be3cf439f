-- The obstacles of one `list` of the JSON, or without a $list, all.
SELECT repo_id, version, cause, effect, library, path, downloads
FROM (FROM query_table($own) UNION ALL FROM query_table($other))
LEFT JOIN (SELECT library, version, position FROM versions) USING (library, version)
WHERE $list::VARCHAR IS NULL OR $list = CASE
    WHEN library <> reference_library() THEN 'in_transformers'
    WHEN effect = 'untested' THEN 'untested'
    ELSE 'blockers'
END
ORDER BY downloads DESC, repo_id, path, library, position
