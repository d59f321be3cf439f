-- The most downloaded files of `scope` that fail or go wrong somewhere.
SELECT repo_id, path, downloads, verdict
FROM files SEMI JOIN scope USING (repo_id)
WHERE verdict IN ('broken', 'regressed', 'faulty', 'diverges')
ORDER BY downloads DESC, repo_id, path
LIMIT 10
