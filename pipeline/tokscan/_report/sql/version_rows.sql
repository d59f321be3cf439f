-- The rows of `compatibility`. The reference reader comes first.
SELECT *
FROM query_table($compatibility) JOIN versions USING (library, version)
ORDER BY library <> reference_library(), library, position
