-- What is the verdict on each model?
--
-- One row for each tokenizer.json, the most downloaded first.
--
-- $verdict (optional): Only the files with this verdict.

SELECT repo_id, path, downloads, verdict, works_on, fails_on
FROM files
WHERE $verdict IS NULL OR verdict = $verdict
-- Ties need only a fixed order, and a million hashes sort much faster than names.
ORDER BY downloads DESC, hash(repo_id, path)
