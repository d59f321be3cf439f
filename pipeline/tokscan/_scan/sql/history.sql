-- One row for each file whose content or standing differs from its last row, or that is gone.
WITH last AS (
    FROM stored.history SEMI JOIN (SELECT max(seq) AS seq FROM stored.history GROUP BY repo_id, path) USING (seq)
)
SELECT
    $run_id AS run_id, $now AS seen_at, repo_id, files.revision, path,
    files.sha256, files.verdict, files.tested_on, files.fails_on,
    last.sha256 AS previous_sha256, last.verdict AS previous_verdict,
    last.tested_on AS previous_tested_on, last.fails_on AS previous_fails_on
FROM files FULL JOIN last USING (repo_id, path)
WHERE (files.status IS NULL AND last.sha256 IS NOT NULL)
    OR (
        files.status = 'scanned'
        AND (files.sha256, files.verdict, files.tested_on, files.fails_on)
            IS DISTINCT FROM (last.sha256, last.verdict, last.tested_on, last.fails_on)
    )
