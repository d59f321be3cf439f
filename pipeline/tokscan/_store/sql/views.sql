-- The views. docs/views.md describes every column.
-- Each is bound when it is read: binding them all would add a third of a second to every connection.

-- Whether a divergence counts, as `Divergence.everyday` has it.
CREATE OR REPLACE MACRO everyday(rare, kind) AS NOT rare AND kind <> 'offsets';

-- Whether `name` is this version, with or without `READER@` before it. Null if there is no name.
CREATE OR REPLACE MACRO is_named(library, version, name) AS name::VARCHAR IN (version, library || '@' || version);

-- The kinds of unit on which two readers, or two versions of one, can be compared.
CREATE OR REPLACE MACRO stored.kinds_compared(one, other) AS CASE
    WHEN one = reference_library() THEN kinds_read(other)
    WHEN other = reference_library() THEN kinds_read(one)
    ELSE list_intersect(kinds_read(one), kinds_read(other))
END;

CREATE OR REPLACE VIEW repos WITH (DEFER_BINDING) AS
SELECT
    repo_id, source, revision, downloads, private, gated, base_model, last_modified, status, error, base_relation,
    library_name, pipeline_tag, created_at
FROM stored.repos;

CREATE OR REPLACE VIEW versions WITH (DEFER_BINDING) AS
SELECT
    library, version, runtime, release, tokenizers, published,
    library = reference_library() AND list_contains(reference_versions(), version) AS reference,
    row_number() OVER (PARTITION BY library ORDER BY NOT published, sort_key, version) AS position,
    first_run
FROM stored.runtimes;

CREATE OR REPLACE VIEW capabilities WITH (DEFER_BINDING) AS
SELECT library, version, measured.name AS capability, measured.supported AS supported
FROM (SELECT library, version, unnest(capabilities) AS measured FROM stored.runtimes);

-- A unit is stored under its kind and its hash, but the views have one column for the key. So where the same bytes
-- are both a GGUF header and another file, as an empty one can be, the header's `content` gets a prefix.

CREATE OR REPLACE VIEW stored.twins WITH (DEFER_BINDING) AS
SELECT sha256 FROM stored.blobs WHERE NOT header AND sha256 IN (SELECT sha256 FROM stored.blobs WHERE header);

CREATE OR REPLACE VIEW stored.twin_examinations WITH (DEFER_BINDING) AS
SELECT examination FROM stored.contents WHERE kind = 'gguf' AND content IN (FROM stored.twins);

CREATE OR REPLACE MACRO stored.key_of_blob(is_header, hash) AS
    if(is_header AND hash IN (FROM stored.twins), 'gguf:' || hash, hash);

CREATE OR REPLACE MACRO stored.key_of_rows(owner, hash) AS
    if(owner IN (FROM stored.twin_examinations), 'gguf:' || hash, hash);

CREATE OR REPLACE VIEW stored.keyed_blobs WITH (DEFER_BINDING) AS
SELECT content_id, header, sha256, stored.key_of_blob(header, sha256) AS key FROM stored.blobs;

-- One row for each distinct content, however many repos share it. These are the quick views to aggregate.

CREATE OR REPLACE VIEW contents WITH (DEFER_BINDING) AS
SELECT
    stored.key_of_rows(examination, content) AS content, kind,
    -- A verdict on other reference versions does not count. The next scan replaces it.
    CASE WHEN reference = reference_versions() THEN verdict WHEN kind = 'file' THEN 'untested' END AS verdict,
    works_on, tested_on, fails_on, vocabulary, vocabulary_size, random, details::JSON AS details, rule_set, run_id,
    CASE
        WHEN added_tokens.whole THEN 'whole'
        WHEN kind = 'file' THEN if(added_tokens IS NULL AND interruption IS NULL, 'none', 'partial')
    END AS added_tokens
FROM stored.contents;

CREATE OR REPLACE VIEW content_results WITH (DEFER_BINDING) AS
SELECT
    stored.key_of_rows(examination, content) AS content,
    library, version, variant, status, stage, error, cause, conclusive, text,
    details::JSON AS details, runtime, probe_set, limit_hit, timeout, max_memory, texts_passed
FROM stored.results
SEMI JOIN stored.runtimes USING (library, version, runtime)
-- Those are the Rust library as a yardstick for another reader. Its results are under the file itself.
WHERE variant <> 'uncut';

CREATE OR REPLACE VIEW content_components WITH (DEFER_BINDING) AS
SELECT content, slot, type, pointer, options::JSON AS options
FROM stored.components;

CREATE OR REPLACE VIEW content_findings WITH (DEFER_BINDING) AS
SELECT
    stored.key_of_rows(examination, content) AS content,
    rule, severity, fault, library, versions, file, pointer, line, "column", message, remedy, cause, since, until,
    snippet
FROM stored.findings;

CREATE OR REPLACE VIEW content_divergences WITH (DEFER_BINDING) AS
SELECT
    stored.key_of_rows(examination, content) AS content,
    library, version, variant, other_library, other_version, other_variant,
    kind, rare, text, output, other_output, cause, tokens, other_tokens
FROM stored.divergences;

CREATE OR REPLACE VIEW content_corpus_results WITH (DEFER_BINDING) AS
SELECT stored.key_of_rows(examination, content) AS content, library, version, corpus, digests, token_counts, templated
FROM stored.corpus_results
JOIN stored.runtimes USING (library, runtime);

CREATE OR REPLACE VIEW content_round_trips WITH (DEFER_BINDING) AS
SELECT
    content, trip.library, saver.version AS saved_by, reader.version AS read_by, status, same_ids,
    stage, error, text, conclusive, saved_sha256
FROM stored.round_trips AS trip
JOIN stored.runtimes AS saver ON saver.library = trip.library AND saver.runtime = trip.saver
JOIN stored.runtimes AS reader ON reader.library = trip.library AND reader.runtime = trip.reader;

-- A slow tokenizer is the caller's choice, so it does not decide whether a model works.
CREATE OR REPLACE VIEW content_outcomes WITH (DEFER_BINDING) AS
WITH ignored AS (
    SELECT
        content,
        unnest([v FOR v IN tested_on IF v IN reference AND v NOT IN works_on AND v NOT IN fails_on]) AS version
    FROM stored.contents
    WHERE kind = 'file'
)
SELECT
    content, library, version,
    CASE
        WHEN status <> 'ok' THEN 'fails'
        WHEN library <> reference_library() THEN 'works'
        WHEN hash(content, version) IN (SELECT hash(content, version) FROM ignored) THEN 'ignores'
        ELSE 'works'
    END AS outcome,
    stage, cause, error
FROM content_results
WHERE conclusive AND variant <> 'slow';

CREATE OR REPLACE VIEW content_problems WITH (DEFER_BINDING) AS
WITH failures AS MATERIALIZED (
    SELECT
        content, library, cause, 'fails' AS effect, list_sort(list(DISTINCT version)) AS versions, min(error) AS detail
    FROM content_results
    WHERE status <> 'ok' AND conclusive AND variant <> 'slow'
    GROUP BY content, library, cause
), failing AS (
    SELECT content, library, flatten(list(versions)) AS fails_on FROM failures GROUP BY content, library
), silent AS (
    SELECT
        content, library, cause,
        if(severity = 'error' AND fault = 'file', 'faulty', 'differs') AS effect,
        [v FOR v IN versions IF v NOT IN coalesce(fails_on, [])] AS working,
        message
    FROM content_findings
    LEFT JOIN failing USING (content, library)
    LEFT JOIN (
        SELECT DISTINCT content, cause, true AS diverges
        FROM content_divergences
        WHERE everyday(rare, kind) AND variant <> 'slow' AND other_variant <> 'slow'
    ) USING (content, cause)
    ANTI JOIN (FROM content_results WHERE variant = 'slow' AND status <> 'ok') USING (content, cause)
    WHERE (severity = 'error' OR diverges) AND (len(working) > 0 OR len(versions) = 0)
)
FROM failures
UNION ALL
SELECT content, library, cause, effect, list_sort(list_distinct(flatten(list(working)))), min(message)
FROM silent
GROUP BY content, library, cause, effect;

-- Ordered text is slow to build, so it is built once for each distinct pipeline.
CREATE OR REPLACE VIEW content_pipelines WITH (DEFER_BINDING) AS
WITH keyed AS MATERIALIZED (
    SELECT content, sum(hash(concat(pointer, ' ', type))) AS key FROM stored.components GROUP BY content
), slots AS (
    SELECT key, min(seq) AS seq, slot || ': ' || string_agg(coalesce(type, '?'), ' ' ORDER BY seq) AS steps
    FROM stored.components
    JOIN (SELECT key, min(content) AS content FROM keyed GROUP BY key) USING (content)
    GROUP BY key, slot
)
SELECT content, pipeline
FROM keyed
JOIN (SELECT key, string_agg(replace(steps, ': ?', ''), '; ' ORDER BY seq) AS pipeline FROM slots GROUP BY key)
    USING (key);

-- Where each content is found.

CREATE OR REPLACE VIEW files WITH (DEFER_BINDING) AS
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
    LEFT JOIN (FROM contents WHERE kind = 'file') ON content = sha256
    WHERE NOT header
) AS blob ON blob.content_id = entry.content_id;

CREATE OR REPLACE VIEW attachments WITH (DEFER_BINDING) AS
SELECT
    repo_id, item.path AS path, sha256, downloads, coalesce(item.content, key) AS content, item.kind AS kind,
    source, private, gated
FROM (SELECT * EXCLUDE (attachments), unnest(attachments) AS item FROM stored.repos WHERE len(attachments) > 0)
LEFT JOIN stored.keyed_blobs AS blobs ON blobs.content_id = item.content_id AND header = (item.kind = 'gguf');

CREATE OR REPLACE VIEW subjects WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, sha256 AS content, 'file' AS kind, source, private, gated FROM files
UNION ALL
FROM attachments;

CREATE OR REPLACE VIEW repo_files WITH (DEFER_BINDING) AS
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
    LEFT JOIN stored.blobs ON blobs.content_id = entry.content_id AND header = (entry.path ILIKE '%.gguf')
    WHERE entry.status <> 'pending'
)
SELECT
    others.*,
    CASE
        WHEN path ILIKE '%.gguf' THEN 'gguf'
        WHEN path LIKE '%.model' OR path LIKE '%.spm' THEN 'sentencepiece'
        WHEN regexp_matches(path, '(config|tokens_map|added_tokens)\.json$') THEN 'config'
        WHEN regexp_matches(path, '(\.jinja|chat_template\.json)$') THEN 'template'
        ELSE 'vocabulary'
    END AS kind
FROM others;

-- A repo that a listing once showed, and no longer does, is gone and not unread.
CREATE OR REPLACE MACRO stored.unread(status, last_modified, files) AS
    status NOT IN ('ok', 'no_tokenizer') AND len(files) = 0 AND (last_modified IS NULL OR status = 'disabled');

CREATE OR REPLACE VIEW unread_repos WITH (DEFER_BINDING) AS
SELECT repo_id, downloads, status, error FROM stored.repos WHERE stored.unread(status, last_modified, files);

-- What a comparison is about in a reader of folders: all that was tried there, and all that could have been.
CREATE OR REPLACE VIEW stored.folder_cases WITH (DEFER_BINDING) AS
WITH tried AS (
    SELECT repo_id, path, downloads, content, coalesce(status, 'scanned') AS status, error
    FROM attachments
    LEFT JOIN (FROM repo_files WHERE status <> 'scanned') USING (repo_id, path, downloads)
    WHERE attachments.kind NOT IN ('configs', 'configured')
)
FROM tried
UNION ALL
SELECT repo_id, path, downloads, NULL, status, error FROM files ANTI JOIN tried USING (repo_id, path)
UNION ALL
SELECT repo_id, path, downloads, NULL, status, error
FROM repo_files ANTI JOIN tried USING (repo_id, path)
WHERE status <> 'scanned' AND (kind = 'gguf' OR repo_id NOT IN (SELECT repo_id FROM subjects))
UNION ALL
SELECT repo_id, NULL, downloads, NULL, status, error FROM unread_repos;

-- A file with its config can differ for several causes at once. The gravest has the lowest number.
CREATE OR REPLACE VIEW stored.gravities WITH (DEFER_BINDING) AS
SELECT content, cause, min(list_position(['error', 'warning', 'note'], severity)) AS gravity
FROM stored.findings
WHERE 'configured' IN kinds_read(library)
GROUP BY content, cause;

-- What a comparison on these kinds of unit is about. Without a path, it is a repo that could not be read.
CREATE OR REPLACE MACRO stored.cases_of(kinds) AS TABLE
SELECT repo_id, path, downloads, sha256 AS content, status, error FROM files WHERE 'file' IN kinds
UNION ALL
SELECT repo_id, path, downloads, content, coalesce(config.status, files.status), coalesce(config.error, files.error)
FROM files
LEFT JOIN (SELECT repo_id, path, content FROM attachments WHERE kind = 'configured') USING (repo_id, path)
LEFT JOIN (
    SELECT repo_id, regexp_replace(path, '_config\.json$', '.json') AS path, status, error
    FROM repo_files
    WHERE regexp_matches(path, '(^|/)tokenizer_config\.json$') AND status NOT IN ('scanned', 'pending')
) AS config USING (repo_id, path)
WHERE 'configured' IN kinds
UNION ALL
SELECT repo_id, NULL, downloads, NULL, status, error FROM unread_repos WHERE list_has_any(kinds, ['file', 'configured'])
UNION ALL
FROM stored.folder_cases
WHERE 'transformers' IN kinds OR ('gguf' IN kinds AND coalesce(path ILIKE '%.gguf', true));

-- Repos that hold the same contents form a group. Summing over distinct groups counts each repo once,
-- at the cost of the distinct files and not of the Hub.
CREATE OR REPLACE VIEW repo_groups WITH (DEFER_BINDING) AS
WITH groups AS (
    SELECT
        if(unread, [NULL], [entry.content_id FOR entry IN files]) AS file_ids,
        attachments AS attached,
        count(*) AS repos,
        sum(downloads)::BIGINT AS downloads,
        min((-downloads, repo_id)) AS top
    FROM (SELECT *, stored.unread(status, last_modified, files) AS unread FROM stored.repos)
    WHERE unread OR len(files) > 0 OR len(attachments) > 0
    GROUP BY file_ids, attached
), members AS (
    SELECT
        hash(file_ids, attached) AS group_id, repos, downloads, top[2] AS top_repo, -top[1] AS top_downloads,
        unnest(
            [{kind: 'file', content_id: id, content: NULL::VARCHAR} FOR id IN file_ids]
            || [{kind: item.kind, content_id: item.content_id, content: item.content} FOR item IN attached]
        ) AS member
    FROM groups
)
SELECT
    group_id, coalesce(member.content, key) AS content, member.kind AS kind,
    repos, downloads, top_repo, top_downloads
FROM members
LEFT JOIN stored.keyed_blobs AS blobs ON blobs.content_id = member.content_id AND header = (member.kind = 'gguf');

-- One row for each repo and path.

CREATE OR REPLACE VIEW results WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, content_results.* EXCLUDE (content)
FROM subjects JOIN content_results USING (content);

CREATE OR REPLACE VIEW components WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, content_components.* EXCLUDE (content)
FROM files JOIN content_components ON content = sha256;

CREATE OR REPLACE VIEW findings WITH (DEFER_BINDING) AS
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
    FROM (FROM attachments UNION ALL BY NAME FROM stored.pairs) JOIN content_findings USING (content)
) AS found
LEFT JOIN repo_files AS neighbour USING (repo_id, path);

CREATE OR REPLACE VIEW divergences WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, content_divergences.* EXCLUDE (content)
FROM subjects JOIN content_divergences USING (content);

CREATE OR REPLACE VIEW round_trips WITH (DEFER_BINDING) AS
SELECT repo_id, path, sha256, downloads, content_round_trips.* EXCLUDE (content)
FROM files JOIN content_round_trips ON content = sha256;

CREATE OR REPLACE VIEW offers WITH (DEFER_BINDING) AS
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
WHERE attachments.kind IN ('configs', 'transformers');

CREATE OR REPLACE VIEW gguf_files WITH (DEFER_BINDING) AS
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

CREATE OR REPLACE VIEW runs WITH (DEFER_BINDING) AS SELECT * EXCLUDE (seq) FROM stored.runs;

CREATE OR REPLACE VIEW file_history WITH (DEFER_BINDING) AS SELECT * EXCLUDE (seq) FROM stored.history;

CREATE OR REPLACE VIEW trend WITH (DEFER_BINDING) AS SELECT * EXCLUDE (seq) FROM stored.trend;

CREATE OR REPLACE VIEW pull_requests WITH (DEFER_BINDING) AS
SELECT * EXCLUDE (seq, key) FROM stored.pull_requests WHERE state <> 'withdrawn';
