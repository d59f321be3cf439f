-- The pull requests with their keys, which the public view leaves out.
SELECT * EXCLUDE (seq) FROM stored.pull_requests WHERE state <> 'withdrawn' ORDER BY opened_at, repo_id
