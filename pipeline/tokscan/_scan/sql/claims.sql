-- Everything that the store has examined or downloaded, and whether this scan still has work on it.
-- A claim is a content id or a folder's key; `content` is what its examination is stored under.
-- $wanted holds, for each kind of unit, the runtimes, corpora and round trips that it should have.
WITH interrupted AS (
    SELECT examination, if(unsettled, NULL, limit_hit) AS limit_hit, timeout, max_memory
    FROM stored.results
    WHERE list_contains($keys, library || ' ' || runtime) AND (unsettled OR limit_hit IS NOT NULL)
    UNION ALL
    SELECT examination, interruption.*
    FROM stored.corpus_results
    WHERE list_contains($keys, library || ' ' || runtime) AND corpus = $corpus AND interruption IS NOT NULL
    UNION ALL
    SELECT examination, interruption.*
    FROM stored.round_trips
    WHERE interruption IS NOT NULL AND list_contains($trips::VARCHAR[], concat_ws(' ', library, saver, reader))
    UNION ALL
    SELECT examination, interruption.* FROM stored.contents WHERE interruption IS NOT NULL
),
outdated AS (
    -- Without a limit, it was disturbed from outside.
    SELECT examination
    FROM interrupted
    WHERE limit_hit IS NULL
        OR (limit_hit = 'time' AND timeout < $timeout)
        OR (limit_hit = 'memory' AND max_memory < $max_memory)
    UNION ALL
    SELECT examination
    FROM stored.results
    WHERE list_contains($keys, library || ' ' || runtime) AND probe_set <> $probe_set AND (
        $refresh
        -- A scan of other versions has since got through the analysis.
        OR (probe_set = $unanalysed AND examination IN (SELECT examination FROM stored.contents WHERE interruption IS NULL))
    )
    UNION ALL
    SELECT examination
    FROM stored.corpus_results
    WHERE $refresh AND list_contains($keys, library || ' ' || runtime) AND corpus = $corpus
        AND digests IS NOT NULL AND token_counts IS NULL
    UNION ALL
    SELECT examination FROM stored.findings WHERE $refresh AND rule = $own_failure
    UNION ALL
    -- A conversion that was compared without one of this scan's builds of llama.cpp.
    SELECT examination FROM stored.contents
    WHERE kind = 'pair' AND content IN (SELECT content FROM stored.kinships WHERE NOT list_has_all(builds, $builds::VARCHAR[]))
),
wanted AS (
    SELECT unnest(
        $wanted::STRUCT(kind VARCHAR, runtimes VARCHAR[], corpora VARCHAR[], trips VARCHAR[])[], max_depth := 2
    )
),
compared AS (
    SELECT content FROM stored.kinships WHERE change <> 'unknown'
),
examined AS (
    SELECT
        kind, content,
        -- One release that loads both files is enough for a pair.
        (list_has_all(contents.runtimes, wanted.runtimes) OR content IN (FROM compared))
        AND list_has_all(contents.corpora, wanted.corpora)
        AND list_has_all(contents.trips, wanted.trips)
        AND examination NOT IN (FROM outdated)
        AND (rule_set = $rule_set OR NOT $refresh) AS done
    FROM stored.contents JOIN wanted USING (kind)
)
SELECT
    kind, content_id AS claim, examined.content, size, sha256 IS NOT NULL AS downloaded,
    coalesce(done, false) OR coalesce(size > $max_file_size AND NOT header, false) AS done
FROM (SELECT *, if(header, 'gguf', 'file') AS kind, sha256 AS content FROM stored.blobs)
LEFT JOIN examined USING (kind, content)
UNION ALL
SELECT kind, content, content, NULL, false, done FROM examined WHERE kind NOT IN ('file', 'gguf')
