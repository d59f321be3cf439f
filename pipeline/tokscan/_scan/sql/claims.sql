-- Everything that the store has examined or downloaded, and whether this scan still has work on it.
-- A claim is a content id or a folder's key; `content` is what its examination is stored under.
CREATE OR REPLACE TABLE claims AS
WITH outdated AS (
    SELECT examination
    FROM stored.results
    WHERE list_contains($keys, runtime) AND (
        (limit_hit = 'time' AND timeout < $timeout)
        OR (limit_hit = 'memory' AND max_memory < $max_memory)
        OR ($refresh AND probe_set <> $probe_set)
    )
),
examined AS (
    SELECT
        content, kind,
        CASE kind
            WHEN 'file' THEN list_has_all(runtimes, $file_runtimes) AND list_has_all(corpora, $file_corpora)
            ELSE list_has_all(runtimes, $other_runtimes) AND list_has_all(corpora, $other_corpora)
        END
        AND examination NOT IN (FROM outdated)
        AND (rule_set = $rule_set OR NOT $refresh) AS done
    FROM stored.contents
)
SELECT
    content_id AS claim, content, size, sha256 IS NOT NULL AS downloaded,
    coalesce(done, false) OR coalesce(size > $max_file_size AND kind IS DISTINCT FROM 'gguf', false) AS done
FROM stored.blobs LEFT JOIN examined ON content = sha256
UNION ALL
SELECT content, content, NULL, false, done FROM examined WHERE kind IN ('configs', 'transformers')
