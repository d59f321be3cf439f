SELECT
    *,
    NULL::STRUCT(start BIGINT, more BOOLEAN, ids BIGINT[], strings VARCHAR[], texts VARCHAR[]) AS tokens,
    tokens AS other_tokens
FROM format_1.divergences
