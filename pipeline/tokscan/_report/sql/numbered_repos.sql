-- The explorer knows a repo by its number. The most downloaded is 0.
SELECT (row_number() OVER (ORDER BY downloads DESC, repo_id) - 1)::INTEGER AS number, repo_id, downloads FROM repos
