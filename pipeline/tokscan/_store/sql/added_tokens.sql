-- Added tokens, and what the queries about components and options share. docs/views.md describes the views.

CREATE OR REPLACE VIEW stored.block_tokens WITH (DEFER_BINDING) AS
SELECT
    digest, unnest(id) AS id, unnest(token) AS token, unnest(special) AS special, unnest(normalized) AS normalized,
    unnest(lstrip) AS lstrip, unnest(rstrip) AS rstrip, unnest(single_word) AS single_word
FROM stored.token_blocks;

CREATE OR REPLACE VIEW content_added_tokens WITH (DEFER_BINDING) AS
SELECT content, block_tokens.* EXCLUDE (digest)
FROM (SELECT content, unnest(added_tokens.blocks) AS digest FROM stored.contents)
JOIN stored.block_tokens USING (digest);

-- The tokens come in last. Built on its twin, this would hold every token of every distinct file in memory.
CREATE OR REPLACE VIEW added_tokens WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, id, token AS content, special, normalized, lstrip, rstrip, single_word
FROM (
    SELECT repo_id, path, sha256, downloads, unnest(added_tokens.blocks) AS digest
    FROM files JOIN stored.contents ON content = sha256
)
JOIN stored.block_tokens USING (digest);

-- Each combination of flags among a file's added tokens, as if it were a component. No token need be read for it.
CREATE OR REPLACE VIEW stored.token_styles WITH (DEFER_BINDING) AS
SELECT content, 'added_tokens' AS slot, 'AddedToken' AS type, style.pointer AS pointer, style.options::JSON AS options
FROM (SELECT content, unnest(added_tokens.styles) AS style FROM stored.contents);

CREATE OR REPLACE MACRO stored.names_added_tokens(a_type, a_slot) AS
    coalesce(lower(a_type::VARCHAR) = 'addedtoken' OR a_slot::VARCHAR = 'added_tokens', false);

-- Whether an added token can be the answer. Nearly every file has some, so they count only when asked for.
CREATE OR REPLACE MACRO stored.asks_for_added_tokens(a_type, a_slot, an_option) AS
    stored.names_added_tokens(a_type, a_slot)
    OR coalesce(a_type IS NULL AND a_slot IS NULL AND an_option::VARCHAR IN added_token_flags(), false);

-- The components that such a question is about, and whether each is what it asks for.
CREATE OR REPLACE MACRO stored.components_asked(a_type, a_slot, an_option, a_value) AS TABLE
SELECT
    *,
    coalesce(
        (a_type IS NULL OR lower(type) = lower(a_type::VARCHAR))
        AND (a_slot IS NULL OR slot = a_slot::VARCHAR)
        AND CASE
            WHEN an_option IS NULL THEN true
            WHEN a_value IS NULL THEN (options ->> an_option::VARCHAR) <> 'false'
            -- People also write `True` or `1` for true, and `0.10` for 0.1.
            WHEN json_type(options, an_option::VARCHAR) = 'BOOLEAN'
                THEN TRY_CAST(options ->> an_option::VARCHAR AS BOOLEAN) = TRY_CAST(a_value::VARCHAR AS BOOLEAN)
            WHEN json_type(options, an_option::VARCHAR) IN ('BIGINT', 'UBIGINT', 'DOUBLE')
                THEN TRY_CAST(options ->> an_option::VARCHAR AS DOUBLE) = TRY_CAST(a_value::VARCHAR AS DOUBLE)
            ELSE (options ->> an_option::VARCHAR) = a_value::VARCHAR
        END,
        false
    ) AS is_meant
FROM (
    FROM content_components
    UNION ALL
    FROM stored.token_styles WHERE stored.asks_for_added_tokens(a_type, a_slot, an_option)
);

-- Those of a question's names that are not recorded, so that finding no use of them proves nothing.
-- A name that tokscan does not know is recorded all the same if a component has it.
CREATE OR REPLACE MACRO stored.unrecorded_names(a_type, a_slot, an_option) AS TABLE
SELECT 'slot' AS parameter WHERE a_slot::VARCHAR NOT IN known_slots()
UNION ALL
SELECT 'type'
WHERE lower(a_type::VARCHAR) NOT IN [lower(known) FOR known IN known_types()]
    AND NOT EXISTS (FROM content_components WHERE lower(type) = lower(a_type::VARCHAR))
UNION ALL
SELECT 'option'
WHERE an_option::VARCHAR NOT IN added_token_flags() AND (
    stored.names_added_tokens(a_type, a_slot)
    OR (
        an_option::VARCHAR NOT IN known_options()
        AND NOT EXISTS (FROM content_components WHERE json_exists(options, an_option::VARCHAR))
    )
);
