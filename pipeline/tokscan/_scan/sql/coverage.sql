-- For each version, what it did with the subjects of `scope`: files for tokenizers, the rest for transformers.
WITH places AS (
    SELECT content, CASE kind WHEN 'file' THEN 'tokenizers' ELSE 'transformers' END AS library, count(*) AS count
    FROM subjects SEMI JOIN scope USING (repo_id)
    GROUP BY ALL
),
outcomes AS (
    SELECT content, library, version, bool_and(status = 'ok') AS ok
    FROM content_results
    WHERE conclusive AND variant <> 'slow'
    GROUP BY ALL
)
SELECT
    library, version,
    coalesce(sum(count) FILTER (ok), 0)::BIGINT AS ok,
    coalesce(sum(count) FILTER (NOT ok), 0)::BIGINT AS failed,
    coalesce(sum(count) FILTER (ok IS NULL), 0)::BIGINT AS untested
FROM versions
LEFT JOIN places USING (library)
LEFT JOIN outcomes USING (content, library, version)
GROUP BY library, version, position
ORDER BY library, position
