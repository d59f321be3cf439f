-- Format 1 did not record why a run gave no digests. Unless the file failed to load, the next scan redoes it.
WITH never_loaded AS (
    SELECT DISTINCT examination, library, runtime, true AS never_loaded
    FROM format_1.results
    WHERE stage IN ('load', 'compile') AND variant <> 'slow'
)
SELECT
    corpus_results.*,
    CASE WHEN digests IS NULL AND never_loaded IS NULL
        THEN {limit_hit: NULL::VARCHAR, timeout: 0::DOUBLE, max_memory: 0::BIGINT}
    END AS interruption,
    NULL::BIGINT[] AS token_counts, 0::BIGINT AS templated
FROM format_1.corpus_results LEFT JOIN never_loaded USING (examination, library, runtime)
