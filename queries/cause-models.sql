-- Which models have a given cause?
--
-- One row for each file, cause and effect (`fails`, `differs` or `faulty`), with the error or the finding.
--
-- $cause (optional): A cause, as `causes` lists them. By default, all.

WITH problems AS MATERIALIZED (
    SELECT content, cause, library, effect, [v FOR v IN known IF v IN versions] AS versions, detail
    FROM content_problems
    LEFT JOIN (SELECT library, list(version ORDER BY position) AS known FROM versions GROUP BY library) USING (library)
    WHERE $cause IS NULL OR cause = $cause
)
SELECT repo_id, path, downloads, problems.* EXCLUDE (content)
FROM subjects JOIN problems USING (content)
-- Ties need only a fixed order, and a million hashes sort much faster than names.
ORDER BY downloads DESC, hash(repo_id), hash(path, cause, library, effect)
