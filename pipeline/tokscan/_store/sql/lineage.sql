-- Each repo beside its base model. The pairs follow from what both repos hold today, so none can go stale.
-- A million repos stream past the few bases: no step here holds them all.

-- A selection narrows `stored.repos` and leaves this, since a base need not be selected to count.
CREATE OR REPLACE VIEW stored.known_repos WITH (DEFER_BINDING) AS FROM stored.repos;

-- `base_id` is the name that the base has today.
CREATE OR REPLACE VIEW stored.heirs WITH (DEFER_BINDING) AS
SELECT repo_id, base_model, coalesce(renamed.new_name, base_model) AS base_id
FROM stored.known_repos
LEFT JOIN (SELECT repo_id AS base_model, renamed_to AS new_name FROM stored.known_repos WHERE renamed_to IS NOT NULL)
    AS renamed USING (base_model)
WHERE base_model IS NOT NULL AND status <> 'missing';

-- The names and content ids of a folder's files that `is_compared_config` picks.
CREATE OR REPLACE MACRO stored.compared_configs(others, folder) AS
    list_reduce(
        [
            substr(other.path, len(folder) + 1) || '=' || other.content_id FOR other IN others
            IF starts_with(other.path, folder) AND regexp_full_match(
                substr(other.path, len(folder) + 1),
                '(tokenizer_config|special_tokens_map|chat_template)\.json|(chat_template|additional_chat_templates/[^/]+)\.jinja'
            )
        ],
        lambda so_far, next: so_far || ' ' || next,
        ''
    );

CREATE OR REPLACE MACRO stored.folder_of(path) AS regexp_extract(path, '^.*/');

-- The key of the folder that `anchor` stands for, if the files beside it were asked for.
CREATE OR REPLACE MACRO stored.folder_key(attachments, anchor) AS
    [item.content FOR item IN attachments IF item.path = anchor AND item.kind IN ('configs', 'transformers')][1];

-- The entry of a repo's GGUF file, if that was asked for.
CREATE OR REPLACE MACRO stored.gguf_entry(others, layers) AS
    CASE WHEN list_contains(layers, 'gguf') THEN [other FOR other IN others IF other.path ILIKE '%.gguf'][1] END;

-- Of these tokenizers, the one in the same folder as `own`, or else the top one, or else the only one.
CREATE OR REPLACE MACRO stored.source_among(anchors, own) AS coalesce(
    [anchor FOR anchor IN anchors IF stored.folder_of(anchor) = stored.folder_of(own)][1],
    [anchor FOR anchor IN anchors IF stored.folder_of(anchor) = ''][1],
    CASE WHEN len(anchors) = 1 THEN anchors[1] END
);

-- Each tokenizer.json of these repos, and one row without a path for a repo that has none.
-- `folder` and `configs` are null unless the files beside it were asked for.
CREATE OR REPLACE MACRO stored.halves(holders) AS TABLE
SELECT
    placed.* EXCLUDE (files, others, attachments, belief, entry), entry.path AS path, sha256,
    len(files) > 1 AS has_several,
    if(entry.status = 'identified', coalesce(blobs.status, 'pending'), coalesce(entry.status, placed.status)) AS file_status,
    stored.folder_key(attachments, entry.path) AS folder,
    -- Format 1 listed no templates, which would all seem lost.
    CASE WHEN folder IS NOT NULL AND belief <> 'unchecked' THEN
        stored.compared_configs(others, entry.path[:-len('tokenizer.json') - 1])
    END AS configs
FROM (SELECT *, unnest(if(len(files) = 0, [NULL], files)) AS entry FROM query_table(holders)) AS placed
LEFT JOIN (FROM stored.blobs WHERE NOT header) AS blobs ON blobs.content_id = entry.content_id;

-- The GGUF header of each of these repos beside its source, as `own_source` and `conversion_of` match them.
-- `source_key` stands for all that is read of the source.
CREATE OR REPLACE MACRO stored.conversions(heirs, bases) AS TABLE
WITH placed AS (
    SELECT
        *,
        stored.source_among(
            [
                entry.path FOR entry IN files
                IF stored.folder_of(entry.path) || 'tokenizer_config.json' IN [other.path FOR other IN others]
            ],
            gguf.path
        ) AS at_home
    FROM (SELECT *, stored.gguf_entry(others, layers) AS gguf FROM query_table(heirs))
    WHERE gguf IS NOT NULL
), sourced AS (
    SELECT
        own.*,
        if(
            at_home IS NULL,
            struct_pack(base.repo_id, base.status, base.gated, base.files, base.attachments, base.belief),
            struct_pack(own.repo_id, own.status, own.gated, own.files, own.attachments, own.belief)
        ) AS source
    FROM placed AS own LEFT JOIN query_table(bases) AS base ON declared = own.base_model
), offered AS (
    SELECT
        *,
        -- A vocabulary without a tokenizer.json is read only for transformers.
        if(
            len(source.files) > 0,
            [entry.path FOR entry IN source.files],
            [item.path FOR item IN source.attachments IF item.kind = 'transformers' AND NOT suffix(item.path, '_config.json')]
        ) AS anchors
    FROM sourced
), anchored AS (
    SELECT
        *, [entry FOR entry IN source.files IF entry.path = base_path][1] AS file,
        CASE WHEN source.belief <> 'unchecked' THEN stored.folder_key(source.attachments, base_path) END AS folder
    FROM (SELECT *, coalesce(at_home, stored.source_among(anchors, gguf.path)) AS base_path FROM offered)
)
SELECT
    repo_id, base_model, base_relation, downloads, gguf.path AS path, header.sha256, len(files) > 0 AS has_several,
    coalesce(source.repo_id, base_model) AS base_id, source.status AS base_status, base_path,
    if(file.status = 'identified', coalesce(blob.status, 'pending'), file.status) AS base_file_status,
    if(file IS NULL OR blob.sha256 IS NOT NULL, coalesce(folder, blob.sha256), NULL) AS source_key,
    gated OR coalesce(source.gated, false) AS gated, folder IS NOT NULL AS has_configs, at_home IS NOT NULL AS is_at_home
FROM anchored
LEFT JOIN (FROM stored.blobs WHERE header) AS header ON header.content_id = gguf.content_id
LEFT JOIN (FROM stored.blobs WHERE NOT header) AS blob ON blob.content_id = file.content_id;

-- Why a base's side has not been read. `file_status` is null if it has no file to go with the derivative's.
CREATE OR REPLACE MACRO stored.obstacle_in_base(base_status, file_status) AS CASE
    WHEN coalesce(file_status, base_status, 'pending') = 'pending' THEN 'base-not-scanned'
    WHEN file_status IS NULL AND base_status IN ('ok', 'no_tokenizer') THEN 'base-no-tokenizer'
    ELSE 'base-' || replace(coalesce(file_status, base_status), '_', '-')
END;

-- What came of each comparison. One that did not finish has no details.
CREATE OR REPLACE VIEW stored.kinships WITH (DEFER_BINDING) AS
SELECT
    content, coalesce(details ->> 'change', 'unknown') AS change,
    if(details IS NULL, 'unfinished', details ->> 'cause') AS cause, details ->> 'detail' AS detail,
    (details -> 'builds')::VARCHAR[] AS builds
FROM stored.contents
WHERE kind = 'pair';

-- The halves of these repos beside their bases', as `pair_of` matches them, or the obstacle to comparing them.
-- `of_files` and `of_configs` are the keys of the comparisons, and null where none is needed. The configs have their
-- own, so that new ones do not cost another comparison of the same two files. A GGUF header has one for both.
CREATE OR REPLACE MACRO stored.counterparts(chosen) AS TABLE
WITH RECURSIVE bases AS MATERIALIZED (
    SELECT declared, repo_id, base_model, status, gated, files, others, attachments, belief
    FROM stored.known_repos
    JOIN (SELECT DISTINCT base_model AS declared, base_id AS repo_id FROM stored.heirs) USING (repo_id)
), walk AS (
    SELECT repo_id, repo_id AS ancestor, base_model, 0 AS steps FROM bases WHERE status <> 'missing'
    UNION ALL
    SELECT walk.repo_id, bases.repo_id, bases.base_model, steps + 1
    FROM walk JOIN bases ON declared = walk.base_model AND status <> 'missing'
    -- The bound keeps a hostile chain from costing its length squared.
    WHERE (steps = 0 OR ancestor <> walk.repo_id) AND steps < 100
), circular AS MATERIALIZED (
    SELECT repo_id FROM walk WHERE steps > 0 AND ancestor = repo_id
), derived AS NOT MATERIALIZED (
    SELECT
        repo_id, base_model, base_relation, downloads, status, gated, files, others, attachments, belief, layers,
        stored.gguf_entry(others, layers) IS NOT NULL AS has_gguf
    FROM query_table(chosen)
    WHERE base_model IS NOT NULL AND status <> 'missing'
), matched AS (
    SELECT
        own.*, coalesce(base_id, base_model) AS base_id, base_status,
        CASE
            WHEN list_contains(base_paths, path) THEN path
            WHEN list_contains(base_paths, 'tokenizer.json') THEN 'tokenizer.json'
            WHEN len(base_paths) = 1 THEN base_paths[1]
        END AS base_path
    FROM stored.halves('derived') AS own
    LEFT JOIN (
        SELECT declared, repo_id AS base_id, status AS base_status, [entry.path FOR entry IN files] AS base_paths FROM bases
    ) ON declared = base_model
    WHERE path IS NOT NULL OR NOT has_gguf
), paired AS (
    SELECT
        own.repo_id, own.path, own.sha256, own.configs, own.base_model, base_relation, downloads,
        own.has_several OR own.has_gguf AS has_several,
        base_id, base_path, base.sha256 AS base_sha256, base.configs AS base_configs,
        own.gated OR coalesce(base.gated, false) AS gated,
        CASE
            WHEN own.repo_id IN (FROM circular) OR starts_with(own.repo_id, base_id || '@') THEN 'circular'
            WHEN own.file_status = 'no_tokenizer' THEN 'no-tokenizer'
            WHEN base.sha256 IS NULL THEN stored.obstacle_in_base(base_status, base.file_status)
            WHEN own.sha256 IS NULL THEN 'unread'
        END AS obstacle
    FROM matched AS own
    LEFT JOIN stored.halves('bases') AS base ON declared = own.base_model AND base.path = base_path
), keyed AS (
    SELECT *, CASE WHEN obstacle IS NULL AND sha256 <> base_sha256 THEN sha256 || base_sha256 END AS of_files FROM paired
), converted AS (
    SELECT
        *,
        CASE
            WHEN NOT is_at_home AND (repo_id IN (FROM circular) OR starts_with(repo_id, base_id || '@')) THEN 'circular'
            WHEN source_key IS NULL AND NOT is_at_home THEN stored.obstacle_in_base(base_status, base_file_status)
            WHEN source_key IS NULL OR sha256 IS NULL THEN 'unread'
        END AS obstacle
    FROM stored.conversions('derived', 'bases')
)
SELECT
    keyed.* EXCLUDE (configs, base_configs, base_sha256),
    obstacle IS NULL AND configs IS NOT NULL AND base_configs IS NOT NULL AND unlike.content IS NULL AS with_configs,
    CASE WHEN with_configs AND configs <> base_configs THEN sha256(configs || ' against' || base_configs) END AS of_configs
FROM keyed
LEFT JOIN (SELECT content FROM stored.kinships WHERE change IN ('replaced', 'unknown')) AS unlike ON content = of_files
UNION ALL BY NAME
SELECT
    * EXCLUDE (base_status, base_file_status, source_key, has_configs, is_at_home),
    obstacle IS NULL AND has_configs AS with_configs,
    CASE WHEN obstacle IS NULL THEN sha256(sha256 || ' from ' || source_key) END AS of_files
FROM converted;

CREATE OR REPLACE VIEW stored.tokenizer_repos WITH (DEFER_BINDING) AS
FROM stored.repos WHERE len(files) > 0 OR stored.gguf_entry(others, layers) IS NOT NULL;

-- One row for each comparison that a repo needs.
CREATE OR REPLACE VIEW stored.pairs WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, gated, base_id, base_path, with_configs, pair.*
FROM (
    SELECT *, unnest([
        {part: if(path ILIKE '%.gguf', 'gguf', 'file'), content: of_files}, {part: 'configs', content: of_configs}
    ]) AS pair
    FROM stored.counterparts('stored.tokenizer_repos')
)
WHERE pair.content IS NOT NULL;

CREATE OR REPLACE MACRO stored.changes() AS ['changed', 'replaced', 'unknown', 'extended', 'same'];
CREATE OR REPLACE MACRO stored.gravest_first(change) AS list_position(stored.changes(), change);

-- `found` is the row of `stored.kinships` for the key, if there is one yet.
CREATE OR REPLACE MACRO stored.kinship(key, found) AS {
    change: if(key IS NULL, 'same', coalesce(found.change, 'unknown')),
    cause: if(key IS NOT NULL AND found.change IS NULL, 'pending', found.cause),
    detail: found.detail
};

-- Each of these repos' tokenizers goes by the graver of its two comparisons.
CREATE OR REPLACE MACRO stored.judged(chosen) AS TABLE
WITH both_parts AS (
    SELECT counterparts.*, stored.kinship(of_files, one) AS files, stored.kinship(of_configs, other) AS configs
    FROM stored.counterparts(chosen) AS counterparts
    LEFT JOIN stored.kinships AS one ON one.content = of_files
    LEFT JOIN stored.kinships AS other ON other.content = of_configs
), graver AS (
    SELECT *, if(stored.gravest_first(configs.change) < stored.gravest_first(files.change), configs, files) AS found
    FROM both_parts
)
SELECT
    repo_id, base_model, base_relation AS relation, if(obstacle IS NULL, found.change, 'unknown') AS change,
    coalesce(obstacle, found.cause) AS cause, downloads, path, found.detail, with_configs, has_several
FROM graver
-- A GGUF file without tokens, such as an adapter, says nothing of the tokenizer beside it.
WHERE NOT has_several OR found.cause IS DISTINCT FROM 'no-tokenizer';

CREATE OR REPLACE VIEW lineage WITH (DEFER_BINDING) AS
WITH judged AS MATERIALIZED (
    FROM stored.judged('stored.repos')
)
SELECT * EXCLUDE (has_several) FROM judged WHERE NOT has_several
UNION ALL
SELECT * EXCLUDE (has_several) FROM judged WHERE has_several
QUALIFY row_number() OVER (PARTITION BY repo_id ORDER BY stored.gravest_first(change), len(path), path) = 1;
