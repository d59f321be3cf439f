SELECT
    *,
    -- A repo that could never be asked for has no list of files to believe.
    if(status = 'unreachable' AND revision IS NULL, 'garbled', 'unchecked') AS belief,
    NULL::VARCHAR AS library_name, NULL::VARCHAR AS pipeline_tag, NULL::TIMESTAMP AS created_at,
    NULL::VARCHAR AS base_relation,
    nullif(regexp_extract(error, '^Renamed to (.+)\.$', 1), '') AS renamed_to
FROM format_1.repos
