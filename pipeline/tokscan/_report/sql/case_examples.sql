-- The first case of each subject in the order of `diff`, so that the example of any cause is among these.
SELECT
    row_number() OVER (ORDER BY repo, path, subject) - 1 AS number,
    subject, repo_id, path, downloads, content, status, error
FROM (SELECT DISTINCT ON (subject) * FROM query_table($cases) ORDER BY repo, path) JOIN query_table($repos) ON number = repo
