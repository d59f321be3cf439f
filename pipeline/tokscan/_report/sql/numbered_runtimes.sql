-- The columns of every version matrix. The reference reader comes first.
SELECT
    (row_number() OVER (ORDER BY library <> reference_library(), library, position) - 1)::INTEGER AS number,
    library, version, runtime, published, reference, kinds_read(library) AS kinds
FROM versions
ORDER BY number
