-- Newest first.
SELECT * FROM pull_requests ORDER BY opened_at DESC, repo_id
