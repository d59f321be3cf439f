-- One row for each file whose content or standing differs from its last row, or that is gone.
-- The joins on repos carry only a hash of each standing, so that a million files fit in the driver's memory.
WITH differing AS (
    SELECT content, list_sort(list(DISTINCT version)) AS differs_on
    FROM stored.output_changes
    WHERE library = reference_library()
    GROUP BY content
), standings AS MATERIALIZED (
    SELECT *, stored.standing_hash(sha256, verdict, tested_on, fails_on, differs_on) AS standing
    FROM (
        SELECT content AS sha256, verdict, tested_on, fails_on, coalesce(differs_on, []) AS differs_on
        FROM contents LEFT JOIN differing USING (content)
        WHERE kind = 'file'
    )
), last AS (
    SELECT
        seq, repo_id, path, sha256 IS NOT NULL AS was_there,
        stored.standing_hash(sha256, verdict, tested_on, fails_on, differs_on) AS standing
    FROM stored.history SEMI JOIN (SELECT max(seq) AS seq FROM stored.history GROUP BY repo_id, path) USING (seq)
), today AS (
    SELECT repo_id, path, revision, status, standing FROM files LEFT JOIN standings USING (sha256)
), changed AS MATERIALIZED (
    SELECT repo_id, path, revision, seq, today.standing, last.standing AS previous
    FROM today FULL JOIN last USING (repo_id, path)
    WHERE (status IS NULL AND was_there) OR (status = 'scanned' AND today.standing IS DISTINCT FROM last.standing)
), earlier AS (
    SELECT previous, sha256, verdict, tested_on, fails_on, differs_on
    FROM stored.history JOIN (SELECT previous, min(seq) AS seq FROM changed GROUP BY previous) USING (seq)
)
SELECT
    $run_id AS run_id, $now AS seen_at, repo_id, revision, path, standings.* EXCLUDE (standing),
    earlier.sha256 AS previous_sha256, earlier.verdict AS previous_verdict, earlier.tested_on AS previous_tested_on,
    earlier.fails_on AS previous_fails_on, earlier.differs_on AS previous_differs_on
FROM changed
LEFT JOIN standings USING (standing)
LEFT JOIN earlier USING (previous)
