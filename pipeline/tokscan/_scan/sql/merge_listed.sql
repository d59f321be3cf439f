-- Freshly listed repos as rows of `repos`. What is known about a repo's files holds while its commit does.
-- An odd answer replaces nothing: the old row stays, marked so that the Hub is asked about that repo.
WITH paired AS (
    SELECT
        new, old,
        new.status IN ('pending', 'no_tokenizer') AS readable,
        old.status NOT IN ('missing', 'disabled') AS was_there,
        [entry.path FOR entry IN new.files] AS new_files,
        [entry.path FOR entry IN old.files] AS old_files,
        -- The last of the others is the GGUF file, and the user may have named another one.
        [if(entry.path ILIKE '%.gguf' AND NOT $named_gguf, '', entry.path) FOR entry IN new.others] AS new_others,
        [if(entry.path ILIKE '%.gguf' AND NOT $named_gguf, '', entry.path) FOR entry IN old.others] AS old_others
    FROM stored.listed AS new
    SEMI JOIN (SELECT max(seq) AS seq FROM stored.listed GROUP BY repo_id) AS latest ON latest.seq = new.seq
    LEFT JOIN stored.repos AS old ON old.repo_id = new.repo_id
    -- A former name needs a row only if it has one, or is declared as a base.
    WHERE new.status <> 'renamed' OR old.repo_id IS NOT NULL OR new.repo_id IN (SELECT base_model FROM stored.repos)
),
compared AS (
    SELECT
        *,
        [path FOR path IN new_others IF NOT list_contains(old_others, path)] AS added,
        -- Format 1 listed no chat files. Its answers stand until a scan is to examine the folder anew.
        old.belief = 'unchecked' AND len(added) > 0
            AND list_bool_and([regexp_matches(path, '(\.jinja|(chat_template|generation_config)\.json)$') FOR path IN added])
            AND NOT ($reads_folders AND ($refresh OR NOT list_contains(old.layers, 'configs'))) AS stays_unchecked
    FROM paired
),
judged AS (
    SELECT
        new, old, stays_unchecked,
        readable AND new.revision = old.revision AND new.gated = old.gated
            AND list_has_all(old_files, new_files) AND (len(added) = 0 OR stays_unchecked) AS nothing_new,
        CASE
            WHEN old.repo_id IS NULL OR NOT was_there OR new.root IS NOT NULL OR old.root IS NOT NULL THEN 'new'
            WHEN new.status = 'missing' THEN 'absent'
            WHEN new.belief = 'garbled' THEN if(nothing_new AND old.belief = 'trusted', 'same', 'garbled')
            WHEN nothing_new AND old.belief <> 'garbled' THEN 'same'
            WHEN readable AND NOT list_has_all(new_files, old_files) THEN 'garbled'
            ELSE 'new'
        END AS outcome
    FROM compared
)
SELECT
    new.repo_id, new.source, new.seen_run,
    if(outcome = 'new', new.root, old.root) AS root,
    if(outcome = 'new', new.revision, old.revision) AS revision,
    if(outcome = 'new', new.gated, old.gated) AS gated,
    -- An entry without a count gives 0.
    if(new.downloads = 0 AND (new.revision IS NULL OR new.belief = 'garbled'), coalesce(old.downloads, 0), new.downloads)
        AS downloads,
    if(outcome = 'new', new.private, coalesce(new.private, old.private)) AS private,
    if(outcome = 'new', new.last_modified, coalesce(new.last_modified, old.last_modified)) AS last_modified,
    if(outcome = 'new', new.base_model, coalesce(new.base_model, old.base_model)) AS base_model,
    if(outcome = 'new', new.base_relation, coalesce(new.base_relation, old.base_relation)) AS base_relation,
    if(outcome = 'new', new.library_name, coalesce(new.library_name, old.library_name)) AS library_name,
    if(outcome = 'new', new.pipeline_tag, coalesce(new.pipeline_tag, old.pipeline_tag)) AS pipeline_tag,
    if(outcome = 'new', new.created_at, coalesce(new.created_at, old.created_at)) AS created_at,
    if(outcome = 'new', new.renamed_to, old.renamed_to) AS renamed_to,
    if(outcome = 'new', replace(new.status, 'renamed', 'missing'), old.status) AS status,
    if(outcome = 'new', new.error, old.error) AS error,
    if(outcome = 'new', new.files, old.files) AS files,
    if(outcome = 'new', new.others, old.others) AS others,
    if(outcome = 'new', new.attachments, old.attachments) AS attachments,
    if(outcome = 'new', new.layers, old.layers) AS layers,
    CASE outcome
        WHEN 'new' THEN new.belief
        WHEN 'same' THEN if(stays_unchecked, 'unchecked', 'trusted')
        ELSE outcome
    END AS belief
FROM judged
