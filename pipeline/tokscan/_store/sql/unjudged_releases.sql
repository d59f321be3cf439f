-- The published versions that have results, and are newer than every reference version.
SELECT version
FROM versions
WHERE library = reference_library() AND published
    AND position > (SELECT max(position) FROM versions WHERE reference)
    AND version IN (SELECT version FROM content_results WHERE library = reference_library())
ORDER BY position
