-- A corpus entry now names its reader, since two readers can have a release of the same number.
SELECT * REPLACE (
    [replace(entry, ' ', if(kind = 'file', ' tokenizers ', ' transformers ')) FOR entry IN corpora] AS corpora
), NULL::STRUCT(limit_hit VARCHAR, timeout DOUBLE, max_memory BIGINT) AS interruption,
    []::VARCHAR[] AS trips,
    NULL::STRUCT(blocks BIGINT[], styles STRUCT(pointer VARCHAR, options VARCHAR)[], whole BOOLEAN) AS added_tokens
FROM format_1.contents
-- Where a tokenizer.json and a GGUF file had the same bytes, one examination could mix the results of both.
-- It is left out, so that the next scan examines each.
WHERE true NOT IN [starts_with(entry, 'tokenizers ') <> (kind = 'file') FOR entry IN runtimes]
