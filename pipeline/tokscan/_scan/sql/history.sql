-- One row for each file whose content or standing differs from its last row, or that is gone.
WITH last AS (
    FROM stored.history SEMI JOIN (SELECT max(seq) AS seq FROM stored.history GROUP BY repo_id, path) USING (seq)
), differing AS (
    SELECT content AS sha256, list_sort(list(DISTINCT version)) AS differs_on
    FROM stored.output_changes
    WHERE library = reference_library()
    GROUP BY content
), today AS (
    SELECT files.*, coalesce(differs_on, []) AS differs_on FROM files LEFT JOIN differing USING (sha256)
)
SELECT
    $run_id AS run_id, $now AS seen_at, repo_id, today.revision, path,
    today.sha256, today.verdict, today.tested_on, today.fails_on, today.differs_on,
    last.sha256 AS previous_sha256, last.verdict AS previous_verdict, last.tested_on AS previous_tested_on,
    last.fails_on AS previous_fails_on, last.differs_on AS previous_differs_on
FROM today FULL JOIN last USING (repo_id, path)
WHERE (today.status IS NULL AND last.sha256 IS NOT NULL)
    OR (
        today.status = 'scanned'
        AND (today.sha256, today.verdict, today.tested_on, today.fails_on, today.differs_on)
            IS DISTINCT FROM (last.sha256, last.verdict, last.tested_on, last.fails_on, last.differs_on)
    )
