-- The most downloaded files of each cause, with what the finding says. The list is in that order already.
WITH examples AS MATERIALIZED (
    SELECT rowid AS rank, *
    FROM report."cause-models"
    WHERE rowid IN (SELECT unnest(min(rowid, $count::BIGINT)) FROM report."cause-models" GROUP BY cause, library)
), messages AS (
    SELECT rank, list(DISTINCT message ORDER BY message) FILTER (message IS NOT NULL)[:3] AS messages
    FROM examples
    JOIN (SELECT repo_id, path, content FROM subjects) USING (repo_id, path)
    JOIN content_findings USING (content, cause, library)
    GROUP BY rank
)
SELECT examples.*, coalesce(messages, []) AS messages
FROM examples LEFT JOIN messages USING (rank)
ORDER BY rank
