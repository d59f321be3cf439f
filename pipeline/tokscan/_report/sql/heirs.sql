-- The repos that declare each base model, under the name that it has today.
SELECT base_id AS repo_id, list_sort(list(number)) AS heirs
FROM stored.heirs JOIN query_table($repos) USING (repo_id)
GROUP BY base_id
