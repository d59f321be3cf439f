SELECT
    *, []::VARCHAR[] AS readers, 0::BIGINT AS rows_unreadable, 0::BIGINT AS files_from_archive,
    0::BIGINT AS pairs_compared, []::VARCHAR[] AS layers
FROM format_1.runs
