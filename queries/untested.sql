-- Which models could not be tested, and why?
--
-- One row for each tokenizer.json without a verdict, and for each repo whose files could not be listed.

SELECT repo_id, path, downloads, if(status = 'scanned', 'inconclusive', status) AS reason, error
FROM files
WHERE verdict = 'untested'
UNION ALL
SELECT repo_id, NULL, downloads, status, error FROM unread_repos
ORDER BY downloads DESC, repo_id, path
