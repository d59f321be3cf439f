-- The views. docs/store.md describes every column.

CREATE OR REPLACE VIEW repos AS
SELECT repo_id, source, revision, downloads, private, gated, base_model, last_modified, status, error
FROM stored.repos;

CREATE OR REPLACE VIEW versions AS
SELECT
    library, version, runtime, release, tokenizers, published,
    library = 'tokenizers' AND list_contains(reference_versions(), version) AS reference,
    row_number() OVER (PARTITION BY library ORDER BY NOT published, sort_key, version) AS position,
    first_run
FROM stored.runtimes;

-- One row for each distinct content, however many repos share it. These are the quick views to aggregate.

CREATE OR REPLACE VIEW contents AS
SELECT
    content, kind,
    -- A verdict on other reference versions does not count. The next scan replaces it.
    CASE WHEN reference = reference_versions() THEN verdict WHEN kind = 'file' THEN 'untested' END AS verdict,
    works_on, tested_on, fails_on, vocabulary, vocabulary_size, random, details::JSON AS details, rule_set, run_id
FROM stored.contents;

CREATE OR REPLACE VIEW content_results AS
SELECT
    content, library, version, variant, status, stage, error, cause, conclusive, text,
    details::JSON AS details, runtime, probe_set, limit_hit, timeout, max_memory
FROM stored.results
SEMI JOIN stored.runtimes USING (library, version, runtime);

CREATE OR REPLACE VIEW content_components AS
SELECT content, slot, type, pointer, options::JSON AS options
FROM stored.components;

CREATE OR REPLACE VIEW content_findings AS
SELECT content, rule, severity, fault, library, versions, file, pointer, line, "column", message, remedy, cause
FROM stored.findings;

CREATE OR REPLACE VIEW content_divergences AS
SELECT
    content, library, version, variant, other_library, other_version, other_variant,
    kind, rare, text, output, other_output, cause
FROM stored.divergences;

CREATE OR REPLACE VIEW content_corpus_results AS
SELECT content, library, version, corpus, digests
FROM stored.corpus_results
JOIN stored.runtimes USING (library, runtime);

-- Where each content is found.

CREATE OR REPLACE VIEW files AS
SELECT
    repo_id, entry.path AS path, blob.sha256, coalesce(blob.size, entry.size) AS size, downloads,
    CASE WHEN entry.status <> 'identified' THEN entry.status ELSE coalesce(blob.status, 'pending') END AS status,
    coalesce(blob.verdict, 'untested') AS verdict,
    coalesce(blob.works_on, []) AS works_on,
    coalesce(blob.tested_on, []) AS tested_on,
    coalesce(blob.fails_on, []) AS fails_on,
    blob.vocabulary, blob.vocabulary_size,
    coalesce(entry.error, blob.error) AS error,
    source, revision, private, gated, base_model
FROM (SELECT * EXCLUDE (files), unnest(files) AS entry FROM stored.repos)
LEFT JOIN (
    SELECT
        content_id, sha256, size, error, verdict, works_on, tested_on, fails_on, vocabulary, vocabulary_size,
        CASE WHEN content IS NOT NULL THEN 'scanned' WHEN status <> 'ok' THEN status ELSE 'pending' END AS status
    FROM stored.blobs
    LEFT JOIN contents ON content = sha256
) AS blob ON blob.content_id = entry.content_id;

CREATE OR REPLACE VIEW attachments AS
SELECT
    repo_id, item.path AS path, sha256, downloads, coalesce(item.content, sha256) AS content, item.kind AS kind,
    source, private, gated
FROM (SELECT * EXCLUDE (attachments), unnest(attachments) AS item FROM stored.repos)
LEFT JOIN stored.blobs ON blobs.content_id = item.content_id;

CREATE OR REPLACE VIEW subjects AS
SELECT repo_id, path, sha256, downloads, sha256 AS content, 'file' AS kind, source, private, gated FROM files
UNION ALL
FROM attachments;

CREATE OR REPLACE VIEW repo_files AS
WITH others AS (
    SELECT
        repo_id, entry.path AS path, sha256, coalesce(blobs.size, entry.size) AS size, downloads,
        CASE
            WHEN entry.status <> 'identified' THEN entry.status
            WHEN blobs.status = 'ok' THEN 'scanned'
            ELSE coalesce(blobs.status, 'pending')
        END AS status,
        coalesce(entry.error, blobs.error) AS error
    FROM (SELECT repo_id, downloads, unnest(others) AS entry FROM stored.repos)
    LEFT JOIN stored.blobs ON blobs.content_id = entry.content_id
    WHERE entry.status <> 'pending'
)
SELECT
    others.*,
    CASE
        WHEN path ILIKE '%.gguf' THEN 'gguf'
        WHEN path LIKE '%.model' OR path LIKE '%.spm' THEN 'sentencepiece'
        WHEN regexp_matches(path, '(config|tokens_map|added_tokens)\.json$') THEN 'config'
        ELSE 'vocabulary'
    END AS kind
FROM others;

-- One row for each repo and path.

CREATE OR REPLACE VIEW results AS
SELECT repo_id, path, sha256, downloads, content_results.* EXCLUDE (content)
FROM subjects JOIN content_results USING (content);

CREATE OR REPLACE VIEW components AS
SELECT repo_id, path, sha256, downloads, content_components.* EXCLUDE (content)
FROM files JOIN content_components ON content = sha256;

CREATE OR REPLACE VIEW findings AS
SELECT repo_id, path, sha256, downloads, content_findings.* EXCLUDE (content, file)
FROM files JOIN content_findings ON content = sha256
UNION ALL
-- A folder's finding is about the file to change, which may be another than the one that stands for it.
SELECT found.* REPLACE (coalesce(neighbour.sha256, found.sha256) AS sha256)
FROM (
    SELECT
        repo_id,
        coalesce(regexp_replace(path, '[^/]*$', '') || file, path) AS path,
        CASE WHEN file IS NULL OR file = regexp_extract(path, '[^/]*$') THEN sha256 END AS sha256,
        downloads,
        content_findings.* EXCLUDE (content, file)
    FROM attachments JOIN content_findings USING (content)
) AS found
LEFT JOIN repo_files AS neighbour USING (repo_id, path);

CREATE OR REPLACE VIEW divergences AS
SELECT repo_id, path, sha256, downloads, content_divergences.* EXCLUDE (content)
FROM subjects JOIN content_divergences USING (content);

CREATE OR REPLACE VIEW offers AS
SELECT
    repo_id, path, downloads,
    details ->> 'tokenizer_class' AS tokenizer_class,
    details ->> 'model_type' AS model_type,
    details -> 'roles' AS roles,
    TRY_CAST(details ->> 'model_max_length' AS DOUBLE) AS model_max_length,
    details ->> 'sentencepiece' AS sentencepiece,
    (details ->> 'remote_code')::BOOLEAN AS remote_code,
    gguf
FROM attachments
JOIN contents USING (content)
JOIN (
    SELECT repo_id, list_filter(others, lambda entry: entry.path ILIKE '%.gguf')[1].path AS gguf FROM stored.repos
) USING (repo_id)
WHERE attachments.kind <> 'gguf';

CREATE OR REPLACE VIEW gguf_files AS
SELECT
    repo_id, path, sha256, downloads,
    details ->> 'architecture' AS architecture,
    details ->> 'tokenizer_model' AS tokenizer_model,
    details ->> 'pre_tokenizer' AS pre_tokenizer,
    TRY_CAST(details ->> 'bos_id' AS BIGINT) AS bos_id,
    TRY_CAST(details ->> 'eos_id' AS BIGINT) AS eos_id,
    TRY_CAST(details ->> 'unk_id' AS BIGINT) AS unk_id,
    TRY_CAST(details ->> 'pad_id' AS BIGINT) AS pad_id,
    TRY_CAST(details ->> 'vocabulary_size' AS BIGINT) AS vocabulary_size
FROM attachments JOIN contents USING (content)
WHERE attachments.kind = 'gguf';

-- The past.

CREATE OR REPLACE VIEW runs AS SELECT * EXCLUDE (seq) FROM stored.runs;

CREATE OR REPLACE VIEW file_history AS SELECT * EXCLUDE (seq) FROM stored.history;

CREATE OR REPLACE VIEW trend AS SELECT * EXCLUDE (seq) FROM stored.trend;

CREATE OR REPLACE VIEW pull_requests AS SELECT * EXCLUDE (seq, key) FROM stored.pull_requests;
