-- What the history is written from, and what `queries/changes.sql` reads beside it.

-- The lengths keep a version in one list from passing for the same version in the next.
CREATE OR REPLACE MACRO stored.standing_hash(sha256, verdict, tested_on, fails_on, differs_on) AS
    hash(sha256, verdict, len(tested_on), tested_on, len(fails_on), fails_on, len(differs_on), differs_on);

-- Each version that gives other output for everyday text than the last one before it that works.
CREATE OR REPLACE VIEW stored.output_changes WITH (DEFER_BINDING) AS
WITH differing AS MATERIALIZED (
    SELECT content, library, version, other_version, kind, text, cause
    FROM content_divergences
    WHERE everyday(rare, kind) AND library = other_library AND 'slow' NOT IN (variant, other_variant)
), steps AS (
    SELECT
        content, library, version,
        lag(version) OVER (PARTITION BY content, library ORDER BY position) AS other_version
    FROM content_results
    SEMI JOIN differing USING (content)
    JOIN versions USING (library, version)
    WHERE status = 'ok' AND variant <> 'slow'
)
FROM differing SEMI JOIN steps USING (content, library, version, other_version);

-- The ids that each stored output gives to `shared_texts()`, with and without special tokens.
CREATE OR REPLACE MACRO stored.shared_ids(outputs) AS
    from_json(decode(outputs), '[{"ids": ["BIGINT"], "plain_ids": ["BIGINT"]}]')[:len(shared_texts())];

-- The files that give other ids from one run to the next. `contents.random` also covers decoded text.
CREATE OR REPLACE VIEW stored.random_ids WITH (DEFER_BINDING) AS
SELECT content
FROM content_components
SEMI JOIN (FROM contents WHERE random) USING (content)
WHERE slot = 'model' AND TRY_CAST(options ->> 'dropout' AS DOUBLE) > 0;
