-- Which models does a version fail on?
--
-- One row for each file that the version refuses (`fails`), or loads while it skips a feature (`ignores`).
--
-- $version (optional): A version in the store. By default, the newest tokenizers release.

WITH hit AS (
    SELECT content, library, version, outcome
    FROM content_outcomes
    WHERE outcome <> 'works' AND version = coalesce(
        $version, (SELECT arg_max(version, position) FROM versions WHERE library = 'tokenizers' AND published)
    )
), explained AS (
    SELECT content, library, version, outcome, stage, cause, error
    FROM hit JOIN content_results USING (content, library, version)
    WHERE variant <> 'slow'
)
SELECT repo_id, path, downloads, explained.* EXCLUDE (content)
FROM subjects JOIN explained USING (content)
ORDER BY downloads DESC, repo_id, path, library
