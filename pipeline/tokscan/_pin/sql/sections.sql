-- One row for each file, cause and section of the text, with the versions that it is about.
-- $pinned are the releases to hold the others against, and $blocked the transformers releases that were ruled out.
WITH placed AS (
    SELECT
        version,
        if(position > max(position) FILTER (version IN $pinned::VARCHAR[]) OVER (), 'newer', 'older') AS section
    FROM versions
    WHERE library = reference_library()
), hopeless AS (
    -- A file that blocks the pinned releases too is listed once.
    SELECT DISTINCT content, true AS hopeless
    FROM query_table($own)
    WHERE version IN $pinned::VARCHAR[] AND effect <> 'untested'
), listed AS (
    SELECT own.*, CASE WHEN effect = 'untested' THEN effect WHEN hopeless THEN 'pinned' ELSE section END AS section
    FROM query_table($own) AS own LEFT JOIN placed USING (version) LEFT JOIN hopeless USING (content)
    UNION ALL
    SELECT *, 'transformers' FROM query_table($other) WHERE version IN $blocked::VARCHAR[] AND effect <> 'untested'
)
SELECT
    repo_id, path, downloads, content, section, cause, false AS accepted, min(effect) AS effect,
    coalesce(list(version) FILTER (version IS NOT NULL), []) AS versions
FROM listed
GROUP BY repo_id, path, downloads, content, section, cause
