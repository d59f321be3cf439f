-- Each selected folder and each of the $versions that fails on it, departs from its tokenizer.json, or was not run.
WITH outcomes AS MATERIALIZED (
    SELECT DISTINCT ON (content, version)
        content, version,
        CASE WHEN outcome = 'fails' THEN 'fails' WHEN departure.content IS NOT NULL THEN 'differs' END AS effect,
        if(outcome = 'fails', tried.cause, departure.cause) AS cause
    FROM (FROM content_outcomes WHERE library = $library) AS tried
    LEFT JOIN (
        FROM content_divergences
        WHERE library = $library AND other_library = reference_library() AND variant = 'default' AND everyday(rare, kind)
    ) AS departure USING (content, version)
    ORDER BY cause
)
SELECT
    repo_id, path, downloads, content, $library AS library, version,
    if(outcomes.content IS NULL, 'untested', effect) AS effect,
    CASE WHEN outcomes.content IS NOT NULL THEN cause WHEN status = 'scanned' THEN 'not-run' ELSE status END AS cause
FROM (FROM stored.folder_cases WHERE coalesce(path NOT ILIKE '%.gguf', true))
CROSS JOIN (SELECT unnest($versions::VARCHAR[]) AS version)
LEFT JOIN outcomes USING (content, version)
WHERE len($versions::VARCHAR[]) > 0 AND (outcomes.content IS NULL OR outcomes.effect IS NOT NULL)
