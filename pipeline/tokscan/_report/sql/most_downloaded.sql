-- The first repos that have a tokenizer.json, each with the gravest verdict of its files.
WITH first_repos AS (
    SELECT DISTINCT repo_id, downloads FROM (FROM query_table($models) LIMIT 100 * $count) ORDER BY downloads DESC, repo_id
    LIMIT $count
)
SELECT repo_id, first_repos.downloads, arg_min(verdict, gravity) AS verdict
FROM first_repos
JOIN query_table($models) USING (repo_id)
JOIN (SELECT verdict, row_number() OVER () AS gravity FROM query_table($verdicts)) USING (verdict)
GROUP BY ALL
ORDER BY first_repos.downloads DESC, repo_id
