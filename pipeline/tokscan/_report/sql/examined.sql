-- Whether any of the report's repos was examined in each of these ways.
WITH kinds AS MATERIALIZED (
    SELECT DISTINCT kind FROM repo_groups
)
SELECT
    EXISTS (FROM kinds WHERE kind IN ('configs', 'transformers')) AS configs,
    EXISTS (FROM kinds WHERE kind = 'transformers') AS transformers,
    EXISTS (FROM kinds WHERE kind = 'gguf') AS gguf,
    EXISTS (FROM kinds WHERE kind = 'configured') AS "tokenizers.js",
    'llama.cpp' IN (SELECT library FROM content_outcomes SEMI JOIN repo_groups USING (content)) AS "llama.cpp",
    EXISTS (FROM content_round_trips SEMI JOIN repo_groups USING (content)) AS "round-trip"
