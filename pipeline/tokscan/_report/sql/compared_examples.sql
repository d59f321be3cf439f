-- What `diff` said of each example, in their order.
SELECT DISTINCT ON (number) example.repo_id, example.path, change, cause, variant, detail
FROM query_table($examples) AS example
JOIN query_table($compared) AS found
    ON (found.repo_id, found.path, found.content) IS NOT DISTINCT FROM (example.repo_id, example.path, example.content)
ORDER BY number
