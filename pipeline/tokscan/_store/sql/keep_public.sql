-- All that `--public` may show. A table without a view here is empty there, and a column that is not named is null.
-- `stored.all_NAME` is the whole table. `public_holdings.sql` finds what the public repos hold.
-- Text from a file needs `is_open`: a repo without a gate holds that file.

CREATE SCHEMA shown;

-- Repos.

CREATE MACRO shown.is_public(private, source) AS private IS FALSE AND source <> 'local';

CREATE MACRO shown.repo_columns(chosen) AS TABLE
SELECT
    repo_id, source, revision, downloads, private, gated, base_model, base_relation, library_name, pipeline_tag,
    created_at, last_modified, status, files, others, attachments, layers, belief,
    -- A repo can move to a private name.
    if(renamed_to IS NULL, error, 'Renamed.') AS error, if(renamed_to IS NULL, NULL, '(withheld)') AS renamed_to
FROM query_table(chosen);

CREATE VIEW shown.repos WITH (DEFER_BINDING) AS
FROM shown.repo_columns('stored.all_repos') WHERE shown.is_public(private, source);

CREATE VIEW shown.known_repos WITH (DEFER_BINDING) AS
FROM shown.repo_columns('stored.all_known_repos') WHERE shown.is_public(private, source) AND status <> 'missing'
UNION ALL BY NAME
FROM shown.lost_bases;

CREATE VIEW shown.blobs WITH (DEFER_BINDING) AS
-- Repos share a blob, and its error tells the file's path in the one that was tried, which may be private.
SELECT content_id, header, status, sha256, size
FROM stored.all_blobs SEMI JOIN shown.held_blobs USING (content_id);

-- Examinations.

-- The later parts of an unexplained cause are words of the error, and an error can quote the file.
CREATE MACRO shown.plain_cause(is_open, cause) AS
    if(is_open OR cause LIKE 'output-differs.%', cause, split_part(cause, '.', 1));

CREATE VIEW shown.contents WITH (DEFER_BINDING) AS
SELECT
    content, examination, kind, run_id, rule_set, runtimes, corpora, trips, reference, verdict, works_on, tested_on,
    fails_on, vocabulary, vocabulary_size, random, interruption,
    CASE WHEN is_open THEN added_tokens END AS added_tokens,
    CASE
        WHEN is_open THEN details
        WHEN kind = 'pair' AND details IS NOT NULL
            THEN json_object('change', details ->> 'change', 'cause', details ->> 'cause')::VARCHAR
        WHEN kind <> 'pair' AND details IS NOT NULL
            THEN json_object('has_config', details -> 'has_config', 'has_template', details -> 'has_template')::VARCHAR
    END AS details
FROM stored.all_contents JOIN shown.held USING (examination);

CREATE VIEW shown.results WITH (DEFER_BINDING) AS
SELECT
    examination, content, library, version, variant, runtime, release, published, probe_set, status, stage,
    limit_hit, timeout, max_memory, conclusive, unsettled, texts_passed, outputs,
    shown.plain_cause(is_open, cause) AS cause,
    CASE WHEN is_open THEN error END AS error,
    CASE WHEN is_open THEN text END AS text,
    CASE WHEN is_open THEN details END AS details
FROM stored.all_results JOIN shown.held USING (examination);

-- No view has these. `changes` tells from them whether a replaced file gives other ids.
CREATE VIEW shown.outputs WITH (DEFER_BINDING) AS
SELECT digest, outputs FROM stored.all_outputs WHERE digest IN (SELECT outputs FROM shown.results);

CREATE VIEW shown.findings WITH (DEFER_BINDING) AS
SELECT
    seq, examination, content, rule, severity, fault, library, versions, file, line, "column", since, until,
    shown.plain_cause(is_open, cause) AS cause,
    -- That much of a pointer tells a broken template from a broken config.
    CASE WHEN is_open THEN pointer WHEN starts_with(pointer, '/chat_template') THEN '/chat_template' END AS pointer,
    CASE WHEN is_open THEN message END AS message,
    CASE WHEN is_open THEN remedy END AS remedy,
    CASE WHEN is_open THEN snippet END AS snippet
FROM stored.all_findings JOIN shown.held USING (examination);

CREATE VIEW shown.divergences WITH (DEFER_BINDING) AS
SELECT
    seq, examination, content, library, version, variant, other_library, other_version, other_variant, kind, rare,
    shown.plain_cause(is_open, cause) AS cause,
    CASE WHEN is_open THEN text END AS text,
    CASE WHEN is_open THEN output END AS output,
    CASE WHEN is_open THEN other_output END AS other_output,
    CASE WHEN is_open THEN tokens END AS tokens,
    CASE WHEN is_open THEN other_tokens END AS other_tokens
FROM stored.all_divergences JOIN shown.held USING (examination);

CREATE VIEW shown.components WITH (DEFER_BINDING) AS
SELECT
    seq, examination, content, slot, pointer,
    -- A file may call a component anything, so a type is shown only if an open file has it too.
    if(type IS NULL OR type IN (FROM shown.open_types), type, '(withheld)') AS type,
    CASE
        WHEN is_open THEN options
        -- Without this number, ids that change from run to run would pass for a change.
        WHEN slot = 'model' THEN json_object('dropout', TRY_CAST(options ->> 'dropout' AS DOUBLE))::VARCHAR
    END AS options
FROM stored.all_components JOIN shown.held USING (examination);

CREATE VIEW shown.token_blocks WITH (DEFER_BINDING) AS
SELECT digest, id, token, special, normalized, lstrip, rstrip, single_word
FROM stored.all_token_blocks
WHERE digest IN (SELECT unnest(added_tokens.blocks) FROM shown.contents);

CREATE VIEW shown.round_trips WITH (DEFER_BINDING) AS
SELECT
    seq, examination, content, library, saver, reader, saved_sha256, status, stage, same_ids, conclusive, interruption,
    CASE WHEN is_open THEN error END AS error,
    CASE WHEN is_open THEN text END AS text
FROM stored.all_round_trips JOIN shown.held USING (examination);

CREATE VIEW shown.corpus_results WITH (DEFER_BINDING) AS
SELECT seq, examination, content, library, runtime, corpus, digests, token_counts, templated, interruption
FROM stored.all_corpus_results SEMI JOIN shown.held USING (examination);

CREATE VIEW shown.runtimes WITH (DEFER_BINDING) AS
SELECT library, version, runtime, release, sort_key, tokenizers, published, first_run, source, capabilities
FROM stored.all_runtimes;

-- The past.

-- A run's counts take in private repos, and its `reason` can name one, or a path.
CREATE VIEW shown.runs WITH (DEFER_BINDING) AS
SELECT
    run_id, started_at, updated_at, finished_at, status, selection, versions, transformers, readers, layers,
    tokscan_version
FROM stored.all_runs;

CREATE VIEW shown.history WITH (DEFER_BINDING) AS
SELECT
    seq, run_id, seen_at, repo_id, revision, path, sha256, verdict, tested_on, fails_on, differs_on,
    previous_sha256, previous_verdict, previous_tested_on, previous_fails_on, previous_differs_on
FROM stored.all_history SEMI JOIN shown.repos USING (repo_id);

CREATE VIEW shown.unit_history WITH (DEFER_BINDING) AS
SELECT seq, run_id, seen_at, repo_id, layer, place, library, digest, standing, previous
FROM stored.all_unit_history SEMI JOIN shown.repos USING (repo_id);

CREATE VIEW shown.trend WITH (DEFER_BINDING) AS
SELECT run_id, version, public, repos_tested, repos_working, downloads_tested, downloads_working
FROM stored.all_trend WHERE public;

CREATE VIEW shown.pull_requests WITH (DEFER_BINDING) AS
SELECT repo_id, number, url, state, stale, author, revision, paths, rules, opened_at, checked_at, closed_by, refused
FROM stored.all_pull_requests SEMI JOIN shown.repos USING (repo_id);
