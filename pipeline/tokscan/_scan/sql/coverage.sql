-- For each version, what it did with those units of $scope that its reader reads.
WITH places AS (
    SELECT content, library, count(*) AS count
    FROM subjects SEMI JOIN query_table($scope) USING (repo_id)
    JOIN (SELECT DISTINCT library, unnest(kinds_read(library)) AS read_as FROM versions)
        -- A folder of which only the configs were read is one that was never loaded.
        ON read_as = if(kind = 'configs', 'transformers', kind)
    WHERE kind <> 'configured'
    GROUP BY ALL
    UNION ALL
    -- Every tokenizer.json is a case for a reader that takes it with its config, whether or not that could be read.
    SELECT content, library, count(*)
    FROM (SELECT DISTINCT library FROM versions WHERE 'configured' IN kinds_read(library)), (
        FROM stored.cases_of(['configured']) SEMI JOIN query_table($scope) USING (repo_id) WHERE path IS NOT NULL
    )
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
