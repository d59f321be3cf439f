-- Where do two versions both work, and silently give other output?
--
-- One row for each file, kind of output and cause, with the closest pair of versions that shows it.
--
-- $version (optional): Only pairs that include this version.
-- $rare (default false): true lists, in their place, the differences on rare text, such as recent characters.
-- $offsets (default false): true includes differences in offsets.

WITH closest AS MATERIALIZED (
    SELECT DISTINCT ON (content, pair.library, kind, cause)
        content, cause, kind, pair.library, pair.version, variant,
        other_library, other_version, other_variant, text, output, other_output
    FROM content_divergences AS pair
    JOIN versions AS later USING (library, version)
    LEFT JOIN versions AS earlier ON (earlier.library, earlier.version) = (other_library, other_version)
    WHERE rare = $rare::BOOLEAN
        AND (kind <> 'offsets' OR $offsets::BOOLEAN)
        AND (
            $version IS NULL
            OR is_named(pair.library, pair.version, $version)
            OR is_named(other_library, other_version, $version)
        )
    ORDER BY later.position, earlier.position DESC, variant, other_variant
)
SELECT repo_id, path, downloads, closest.* EXCLUDE (content)
FROM subjects JOIN closest USING (content)
ORDER BY downloads DESC, repo_id, path, kind, cause
