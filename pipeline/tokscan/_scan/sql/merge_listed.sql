-- Freshly listed repos as rows of `repos`. What is known about a repo's files holds while its commit does.
WITH compared AS (
    SELECT
        new, old,
        coalesce(
            new.revision = old.revision AND new.gated = old.gated AND new.root IS NULL AND old.root IS NULL
            AND new.status IN ('pending', 'no_tokenizer') AND old.status NOT IN ('missing', 'disabled')
            -- The last of the others is the GGUF file, and the user may have named another one.
            AND (new.others[-1].path IS NOT DISTINCT FROM old.others[-1].path OR NOT $named_gguf),
            false
        ) AS same
    FROM stored.listed AS new
    SEMI JOIN (SELECT max(seq) AS seq FROM stored.listed GROUP BY repo_id) AS latest ON latest.seq = new.seq
    LEFT JOIN stored.repos AS old ON old.repo_id = new.repo_id
    -- A repo that could not be asked for keeps what is known. A former name needs a row only if it has one.
    WHERE CASE new.status WHEN 'unreachable' THEN old.repo_id IS NULL WHEN 'renamed' THEN old.repo_id IS NOT NULL ELSE true END
)
SELECT
    new.repo_id, new.source, new.revision,
    CASE WHEN new.revision IS NULL THEN coalesce(old.downloads, 0) ELSE new.downloads END AS downloads,
    new.private, new.gated, new.base_model, new.last_modified, new.root, new.seen_run,
    CASE WHEN same THEN old.status WHEN new.status = 'renamed' THEN 'missing' ELSE new.status END AS status,
    CASE WHEN same THEN old.error ELSE new.error END AS error,
    CASE WHEN same THEN old.files ELSE new.files END AS files,
    CASE WHEN same THEN old.others ELSE new.others END AS others,
    CASE WHEN same THEN old.attachments ELSE new.attachments END AS attachments,
    CASE WHEN same THEN old.layers ELSE new.layers END AS layers
FROM compared
