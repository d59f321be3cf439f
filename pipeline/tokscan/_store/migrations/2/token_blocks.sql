SELECT
    0::BIGINT AS seq, 0::BIGINT AS digest, []::BIGINT[] AS id, []::VARCHAR[] AS token,
    []::BOOLEAN[] AS special, []::BOOLEAN[] AS normalized, []::BOOLEAN[] AS lstrip, []::BOOLEAN[] AS rstrip,
    []::BOOLEAN[] AS single_word
LIMIT 0
