SELECT
    *, if(status = 'unreachable', 'garbled', 'unchecked') AS belief,
    NULL::VARCHAR AS library_name, NULL::VARCHAR AS pipeline_tag, NULL::TIMESTAMP AS created_at,
    NULL::VARCHAR AS base_relation, NULL::VARCHAR AS renamed_to
FROM format_1.listed
