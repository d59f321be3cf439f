-- The $obstacles, and what the user's text shows of $version in the files that have none there yet.
FROM query_table($obstacles)
UNION ALL BY NAME
SELECT
    repo_id, path, downloads, content, reference_library() AS library, $version AS version, cause,
    CASE change WHEN 'regressed' THEN 'fails' WHEN 'changed' THEN 'differs' ELSE 'untested' END AS effect
FROM query_table($compared)
ANTI JOIN (FROM query_table($obstacles) WHERE version = $version) AS known USING (repo_id, path)
WHERE change <> 'fixed' AND (starts_with(cause, 'texts-') OR cause = 'random-output')
