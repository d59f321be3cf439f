-- The most downloaded files of each cause, with what the finding says. The list is in that order already.
WITH ranked AS NOT MATERIALIZED (
    SELECT row_number() OVER () AS rank, * FROM query_table($cause_models)
), examples AS MATERIALIZED (
    FROM ranked WHERE rank IN (SELECT unnest(min(rank, $count::BIGINT)) FROM ranked GROUP BY cause, library)
), messages AS (
    SELECT rank, list(DISTINCT message ORDER BY message) FILTER (message IS NOT NULL)[:3] AS messages
    FROM examples
    JOIN (SELECT repo_id, path, content FROM subjects) USING (repo_id, path)
    -- One finding can be the cause for several readers, so its own `library` is not matched.
    JOIN content_findings USING (content, cause)
    GROUP BY rank
)
SELECT examples.*, coalesce(messages, []) AS messages
FROM examples LEFT JOIN messages USING (rank)
ORDER BY rank
