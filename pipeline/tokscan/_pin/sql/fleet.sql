-- Each selected file with the example that stands for it, and each repo whose files are unknown.
-- What has no examination has the reason for that in the example's place.
SELECT repo_id, path, downloads, content, coalesce(example, status) AS example
FROM stored.cases_of(['file']) LEFT JOIN query_table($alike) USING (content)
