-- A made-up Hub for large_store.py. The shares are assumptions, chosen to give the queries much to do:
-- 45% of the distinct files need 0.20, 2% work nowhere, 5% fail on 1.0.0, 3% change their ids there, and
-- 25% differ on rare text. Each view `made.NAME` fills the store's table NAME.

CREATE SCHEMA made;
CREATE MACRO dice(n, salt, sides) AS (hash(n::VARCHAR || salt) % sides)::BIGINT;
CREATE MACRO digest(n) AS sha256(n::VARCHAR);
CREATE MACRO blob_id(n) AS sha1(n::VARCHAR);
CREATE MACRO repo_name(n) AS 'owner-' || dice(n, 'owner', 400000) || '/model-' || md5(n::VARCHAR)[:12];
CREATE MACRO day_of(run) AS TIMESTAMP '2026-11-01 02:00:00' + to_days(run::INTEGER);
-- Every distinct file is in some repo, and a few of them are in a great many.
CREATE MACRO file_of(n) AS CASE
    WHEN n < getvariable('distinct') THEN n
    ELSE floor(pow(getvariable('distinct'), dice(n, 'file', 1000000) / 1e6))::BIGINT - 1
END;

CREATE TABLE kinds AS
SELECT
    n, digest(n) AS content, dice(n, 'rare', 4) = 0 AS rare,
    CASE WHEN roll < 2 THEN 'broken' WHEN roll < 7 THEN 'regressed' WHEN roll < 10 THEN 'diverges'
        WHEN roll < 12 THEN 'faulty' WHEN roll < 57 THEN 'needs_newer' ELSE 'healthy' END AS verdict,
    CASE verdict WHEN 'broken' THEN reference_versions() WHEN 'regressed' THEN reference_versions()[-1:]
        WHEN 'needs_newer' THEN reference_versions()[:2] ELSE [] END AS fails_on,
    CASE verdict WHEN 'needs_newer' THEN 'needs-newer' WHEN 'diverges' THEN 'output-differs.ids'
        ELSE verdict || '-cause-' || dice(n, 'cause', 40) END AS cause
FROM (SELECT n, dice(n, 'verdict', 100) AS roll FROM range(getvariable('distinct')) AS numbers(n));

CREATE VIEW made.runtimes AS
SELECT
    'tokenizers' AS library, version, version AS runtime, version AS release, version AS tokenizers,
    string_split(version, '.')::BIGINT[] AS sort_key, true AS published, 1 AS first_run
FROM unnest(reference_versions()) AS releases(version);

-- Of every 60 files, 3 are the second file of a repo.
CREATE VIEW made.repos AS
SELECT
    repo_name(n) AS repo_id, 'hub' AS source, sha1('commit' || n) AS revision,
    floor(1e8 / pow(1 + dice(n, 'rank', getvariable('repos')), 1.3))::BIGINT AS downloads,
    dice(n, 'private', 500) = 0 AS private, dice(n, 'gated', 80) = 0 AS gated,
    CASE WHEN n % 3 = 0 THEN repo_name(dice(n, 'base', 2000)) END AS base_model,
    CASE WHEN n < holders THEN 'ok' WHEN n % 200 = 0 THEN 'gated' ELSE 'no_tokenizer' END AS status,
    if(status = 'gated', NULL, day_of(-dice(n, 'age', 1500))) AS last_modified, 1 AS seen_run,
    [
        {
            path: ['tokenizer.json', 'tokenizer_2/tokenizer.json'][i], status: 'identified',
            content_id: blob_id(file_of(n + (i - 1) * holders)), size: 2000000, error: NULL::VARCHAR
        }
        FOR i IN [1, 2] IF n < holders AND (i = 1 OR n < getvariable('files') - holders)
    ] AS files,
    [] AS others, [] AS attachments, 'trusted' AS belief
FROM range(getvariable('repos')) AS numbers(n), (SELECT getvariable('files') * 57 // 60 AS holders);

CREATE VIEW made.blobs AS
SELECT blob_id(n) AS content_id, 'ok' AS status, content AS sha256, 2000000 AS size, false AS header FROM kinds;

CREATE VIEW made.contents AS
SELECT
    content, n AS examination, 'file' AS kind, 1 AS run_id, 'rules' AS rule_set, verdict, fails_on,
    reference_versions() AS reference, reference_versions() AS tested_on,
    [version FOR version IN reference_versions() IF version NOT IN fails_on] AS works_on,
    md5(floor(pow(20000, dice(n, 'family', 1000000) / 1e6))::VARCHAR) AS vocabulary,
    32000 AS vocabulary_size, false AS random, [] AS runtimes, [] AS corpora, [] AS trips
FROM kinds;

CREATE VIEW made.results AS
SELECT
    n AS examination, content, 'tokenizers' AS library, version, 'default' AS variant, version AS runtime,
    version AS release, true AS published, 'probes' AS probe_set, true AS conclusive,
    60 AS timeout, 4294967296 AS max_memory, false AS unsettled, 0 AS texts_passed,
    if(version IN fails_on, 'error', 'ok') AS status,
    if(version IN fails_on, 'load', NULL) AS stage,
    if(version IN fails_on, 'data did not match any variant of untagged enum at line ' || n, NULL) AS error,
    if(version IN fails_on, cause, NULL) AS cause
FROM (SELECT *, unnest(reference_versions()) AS version FROM kinds);

CREATE VIEW made.components AS
SELECT
    n AS examination, content, string_split(pointer, '/')[2] AS slot, pointer,
    CASE WHEN pointer = '/pre_tokenizer' THEN 'Sequence'
        ELSE 'Type' || floor(pow(6, pow(dice(n, pointer, 1000) / 1e3, 3)))::INTEGER END AS type,
    json_object('byte_fallback', dice(n, 'option', 3) = 0, 'unk_token', '<unk>', 'merges', 'pairs') AS options
FROM (
    SELECT *, unnest([
        '/model', '/normalizer', '/pre_tokenizer', '/pre_tokenizer/pretokenizers/0',
        '/pre_tokenizer/pretokenizers/1', '/post_processor', '/decoder'
    ]) AS pointer
    FROM kinds
);

CREATE VIEW made.findings AS
SELECT
    n AS examination, content, cause AS rule, cause, 'tokenizers' AS library, '/model' AS pointer,
    CASE verdict WHEN 'needs_newer' THEN 'note' WHEN 'diverges' THEN 'warning' ELSE 'error' END AS severity,
    if(verdict IN ('regressed', 'diverges'), 'library', 'file') AS fault,
    CASE verdict WHEN 'faulty' THEN reference_versions() WHEN 'diverges' THEN reference_versions()[-1:]
        ELSE fails_on END AS versions,
    if(verdict = 'needs_newer', '0.20.0', NULL) AS until,
    'Entry ' || n || ' of the model is not what this release expects.' AS message, 'Mend it.' AS remedy
FROM kinds
WHERE verdict <> 'healthy';

CREATE VIEW made.divergences AS
SELECT
    n AS examination, content, 'tokenizers' AS library, reference_versions()[-1] AS version,
    'default' AS variant, 'tokenizers' AS other_library, other_version, 'default' AS other_variant,
    'ids' AS kind, verdict <> 'diverges' AS rare, 'the cat sat' AS text, [n, 1]::VARCHAR AS output,
    [n, 2]::VARCHAR AS other_output, if(verdict = 'diverges', cause, 'unicode-tables') AS cause
FROM (SELECT *, unnest(reference_versions()[:-2]) AS other_version FROM kinds)
WHERE verdict = 'diverges' OR (rare AND verdict = 'healthy');

CREATE VIEW made.runs AS
SELECT
    run_id, day_of(run_id) AS started_at, day_of(run_id) + INTERVAL 1 HOUR AS finished_at,
    'complete' AS status, 'all' AS selection, reference_versions() AS versions, [] AS transformers
FROM range(1, 31) AS runs(run_id);

-- The first run saw every file, and each later one saw 0.5% of them change.
CREATE VIEW made.history AS
SELECT
    run_id, day_of(run_id) AS seen_at, repo_id, revision, path, sha256, verdict, tested_on, fails_on,
    if(run_id > 1, digest(-1), NULL) AS previous_sha256,
    if(run_id > 1, 'healthy', NULL) AS previous_verdict,
    if(run_id > 1, tested_on, NULL) AS previous_tested_on,
    if(run_id > 1, []::VARCHAR[], NULL) AS previous_fails_on
FROM (SELECT *, unnest(list_distinct([1, dice(repo_id, 'run', 200) + 1])) AS run_id FROM files)
WHERE run_id <= 30
ORDER BY run_id;

CREATE VIEW made.trend AS
SELECT
    run_id, version, public, 100000 AS repos_tested, 1000000 AS downloads_tested,
    CASE WHEN version IN reference_versions()[:2] THEN 60000 - 300 * run_id
        WHEN version = reference_versions()[-1] THEN 91000 + 70 * run_id ELSE 98000 END AS repos_working,
    repos_working * 10 AS downloads_working
FROM range(1, 31) AS runs(run_id), unnest(reference_versions()) AS releases(version),
    unnest([true, false]) AS flags(public);
