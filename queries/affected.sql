-- Which models does a version fail on?
--
-- One row for each file that the version refuses (`fails`), or loads while it skips a feature (`ignores`). For
-- tokenizers.js, also one for each on which it silently gives other output than the Rust library (`differs`).
--
-- $version (optional): A version in the store. By default, the newest tokenizers release.

WITH asked AS (
    SELECT library, arg_max(version, position) AS version
    FROM versions
    WHERE coalesce(is_named(library, version, $version), library = reference_library() AND published)
    GROUP BY library
), failing AS MATERIALIZED (
    FROM content_outcomes WHERE outcome <> 'works' AND (library, version) IN (FROM asked)
), differing AS (
    SELECT DISTINCT ON (content) content, library, version, 'differs' AS outcome, cause
    FROM content_divergences LEFT JOIN stored.gravities USING (content, cause)
    WHERE other_variant = 'uncut' AND everyday(rare, kind) AND cause <> 'js-follows-another-release'
        AND (library, version) IN (FROM asked) AND content NOT IN (SELECT content FROM failing)
    ORDER BY gravity, kind <> 'ids', cause
), hit AS MATERIALIZED (
    FROM failing UNION ALL BY NAME FROM differing
)
SELECT repo_id, path, downloads, hit.* EXCLUDE (content)
FROM subjects JOIN hit USING (content)
ORDER BY downloads DESC, repo_id, path, library
