-- The repos in the order of their names. `keyOf` in directory.js makes the same key, which is ASCII so that both sort it alike.
WITH keyed AS (
    SELECT
        lower(regexp_replace(repo_id, '[^ -~]', '?', 'g')) AS key,
        repo_id, number, repos.downloads, status, error, revision, private, gated, base_model
    FROM repos JOIN query_table($repos) USING (repo_id)
)
SELECT (row_number() OVER (ORDER BY key, number) - 1)::INTEGER AS place, * FROM keyed
