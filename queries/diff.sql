-- What changes between two versions?
--
-- The rows behind `tokscan diff`: one for each file that is `regressed`, `changed`, `fixed`, `still_broken` or
-- `untested`. Of several causes, the row shows the gravest that is not accepted.
--
-- $baseline (required): The version to compare with.
-- $candidate (required): The version under test.
-- $library (default tokenizers): The library of the baseline, and of the candidate too.
-- $candidate_library (optional): The library of the candidate, where that is another one.
-- $accepted (optional): Accepted causes, with commas between. `a` also accepts `a.b`.
-- $corpus (optional): The key of a --texts file. `samples` then lists the positions of those that change, and
-- `tokens_before` and `tokens_after` count the tokens of those that both versions run.
-- $same (default false): true also lists the files that behave the `same`.

WITH compared AS (
    SELECT library, version, runtime, (library, version) <> ($library, $baseline) AS is_candidate
    FROM versions
    WHERE (library, version) IN (($library, $baseline), (coalesce($candidate_library, $library), $candidate))
), yardsticks AS (
    -- Beside another reader of the same file, the Rust library runs without truncation and padding.
    SELECT yardstick.* REPLACE ('default' AS variant, coalesce(of_file.cause, 'unexplained-failure') AS cause)
    FROM stored.results AS yardstick
    JOIN (SELECT DISTINCT content, sha256 FROM attachments WHERE kind = 'configured') USING (content)
    LEFT JOIN content_results AS of_file
        ON (of_file.content, of_file.library, of_file.version) = (sha256, yardstick.library, yardstick.version)
    WHERE yardstick.variant = 'uncut' AND $candidate_library <> $library
), sides AS MATERIALIZED (
    SELECT
        content, is_candidate, library, result.version, variant,
        status, error, cause, conclusive, probe_set, texts_passed
    FROM (FROM content_results UNION ALL BY NAME SELECT * EXCLUDE (details) FROM yardsticks) AS result
    JOIN compared USING (library, runtime)
), pairs AS MATERIALIZED (
    SELECT
        content, variant, (old.library, old.version) AS old_side, (new.library, new.version) AS new_side,
        CASE
            WHEN NOT (old.conclusive AND new.conclusive) THEN 'untested'
            WHEN new.status <> 'ok' AND old.status = 'ok' THEN 'regressed'
            -- A failure on some texts can spread to more of them, or to the load.
            WHEN new.status <> 'ok' AND new.texts_passed < old.texts_passed
                AND (old.probe_set = new.probe_set OR new.texts_passed = 0) THEN 'regressed'
            WHEN new.status <> 'ok' THEN 'still_broken'
            WHEN old.status <> 'ok' THEN 'fixed'
            -- Answers to other probe texts, and those of an analysis that was stopped, were never compared.
            WHEN old.probe_set <> new.probe_set OR new.probe_set = 'unanalysed' THEN 'untested'
            ELSE 'same'
        END AS change,
        CASE
            WHEN NOT new.conclusive THEN {cause: coalesce(new.cause, 'limit-reached'), detail: new.error}
            WHEN NOT old.conclusive THEN {cause: coalesce(old.cause, 'limit-reached'), detail: old.error}
            WHEN new.status <> 'ok' THEN {cause: new.cause, detail: new.error}
            WHEN old.status <> 'ok' THEN {cause: old.cause, detail: old.error}
            WHEN 'unanalysed' IN (old.probe_set, new.probe_set) THEN {cause: 'analysis-unfinished', detail: NULL}
            WHEN old.probe_set <> new.probe_set THEN {cause: 'other-probes', detail: NULL}
        END AS why
    FROM (FROM sides WHERE NOT is_candidate) AS old
    JOIN (FROM sides WHERE is_candidate) AS new USING (content, variant)
), differences AS (
    SELECT
        pairs.content, pairs.variant, if(everyday(rare, kind), 'changed', 'same') AS change,
        if(kind = 'offsets', 'offsets', cause) AS cause,
        concat('Other ', replace(replace(kind, '_', ' '), 'decoded', 'decoded text'), ' for "', left(text, 80), '"')
            AS detail
    FROM pairs
    JOIN content_divergences AS found
        ON (found.content, found.variant) = (pairs.content, pairs.variant)
        AND least((library, version), (other_library, other_version)) = least(old_side, new_side)
        AND greatest((library, version), (other_library, other_version)) = greatest(old_side, new_side)
    WHERE other_variant IN (pairs.variant, 'uncut') AND pairs.change <> 'untested'
        AND (everyday(rare, kind) OR pairs.change = 'same')
), asked AS NOT MATERIALIZED (
    -- Conversations go through a template, so their results are those of the file's folder.
    SELECT cases.*, coalesce(folders.content, cases.content) AS runner
    FROM stored.cases_of(stored.kinds_compared($library, coalesce($candidate_library, $library))) AS cases
    LEFT JOIN (FROM attachments WHERE starts_with($corpus, 'chat:') AND kind IN ('configs', 'transformers')) AS folders
        USING (repo_id, path)
), runners AS MATERIALIZED (
    SELECT DISTINCT content, content AS runner FROM pairs WHERE starts_with($corpus, 'chat:') IS NOT TRUE
    UNION ALL
    SELECT DISTINCT content, runner FROM asked SEMI JOIN pairs USING (content) WHERE starts_with($corpus, 'chat:')
), digests AS (
    SELECT content AS runner, is_candidate, digests, token_counts, templated
    FROM content_corpus_results JOIN compared USING (library, version)
    WHERE corpus = $corpus
), texts AS MATERIALIZED (
    SELECT DISTINCT ON (content, runner)
        content, runner, variant, new.templated,
        -- A digest of 0 is a line that raised.
        list_zip(old.digests, new.digests) AS lines,
        [i FOR line, i IN lines IF line[1] <> line[2] AND (NOT random OR 0 IN (line[1], line[2]))] AS differing,
        CASE
            WHEN old.runner IS NULL OR new.runner IS NULL THEN 'texts-not-scanned'
            WHEN old.digests IS NULL OR new.digests IS NULL THEN 'texts-not-finished'
            WHEN true IN [lines[i][2] = 0 FOR i IN differing] THEN 'texts-fail'
            WHEN true IN [lines[i][1] <> 0 FOR i IN differing] THEN 'texts-differ'
            WHEN random AND pairs.change = 'same' THEN 'random-output'
            WHEN len(differing) > 0 THEN 'texts-mended'
        END AS cause,
        CASE cause
            WHEN 'texts-fail' THEN 'regressed'
            WHEN 'texts-differ' THEN 'changed'
            WHEN 'texts-mended' THEN 'fixed'
            -- Where a version fails on the file itself, that is the answer.
            ELSE if(cause IS NOT NULL AND pairs.change = 'same', 'untested', NULL)
        END AS outcome,
        if(cause IN ('texts-not-scanned', 'texts-not-finished', 'random-output'), NULL, differing) AS samples,
        if(random OR old.token_counts IS NULL OR new.token_counts IS NULL, NULL, [i FOR line, i IN lines IF 0 NOT IN (line[1], line[2])])
            AS in_both,
        list_sum(list_select(old.token_counts, in_both))::BIGINT AS tokens_before,
        list_sum(list_select(new.token_counts, in_both))::BIGINT AS tokens_after
    FROM pairs
    JOIN contents USING (content)
    JOIN runners USING (content)
    LEFT JOIN (FROM digests WHERE NOT is_candidate) AS old USING (runner)
    LEFT JOIN (FROM digests WHERE is_candidate) AS new USING (runner)
    WHERE $corpus IS NOT NULL AND pairs.change <> 'untested' AND variant <> 'slow'
), trips AS (
    SELECT
        content, saved_by, read_by,
        CASE WHEN status <> 'ok' THEN 'round-trip-fails' WHEN NOT same_ids THEN 'round-trip-differs' END AS fault,
        concat(
            'Saved by ', saved_by, ' and read by ', read_by, ': ',
            coalesce(error, concat('other ids for "', left(text, 80), '"'))
        ) AS detail
    FROM content_round_trips
    SEMI JOIN (FROM pairs WHERE change = 'same') USING (content)
    WHERE library = $library AND conclusive
        AND saved_by IN ($baseline, $candidate) AND read_by IN ($baseline, $candidate)
), saving AS (
    -- The candidate must read both versions' copies as well as the baseline reads its own.
    SELECT
        content,
        CASE new.fault WHEN 'round-trip-fails' THEN 'regressed' WHEN 'round-trip-differs' THEN 'changed' ELSE 'fixed' END
            AS change,
        coalesce(old.fault, new.fault) AS cause,
        if(old.fault IS NULL, new.detail, old.detail) AS detail
    FROM (FROM trips WHERE saved_by = $baseline AND read_by = $baseline) AS old
    JOIN (FROM trips WHERE read_by = $candidate) AS new USING (content)
    WHERE (old.fault IS NULL) <> (new.fault IS NULL)
        AND (new.saved_by = $candidate OR new.fault = 'round-trip-fails')
), observations AS (
    FROM runners JOIN (
        SELECT content, variant, change, why.cause AS cause, why.detail AS detail FROM pairs
        UNION ALL FROM differences
        UNION ALL SELECT content, 'default', change, cause, detail FROM saving
    ) USING (content)
    UNION ALL SELECT content, runner, variant, outcome, cause, NULL FROM texts WHERE outcome IS NOT NULL
), gravest AS (
    SELECT DISTINCT ON (content, runner)
        *,
        true IN [cause = id OR starts_with(cause, id || '.') FOR id IN string_split($accepted, ',')] IS TRUE AS accepted
    FROM observations LEFT JOIN stored.gravities USING (content, cause)
    WHERE change <> 'same' OR cause IS NOT NULL
    ORDER BY
        change NOT IN ('regressed', 'changed'), accepted AND change IN ('regressed', 'changed'),
        list_position(['regressed', 'changed', 'untested', 'fixed', 'still_broken', 'same'], change),
        variant = 'slow', starts_with(cause, 'texts-'), starts_with(cause, 'round-trip-'),
        cause = 'offsets', gravity, cause, detail
), judged AS MATERIALIZED (
    SELECT * REPLACE (coalesce(change, 'same') AS change)
    FROM runners
    LEFT JOIN gravest USING (content, runner)
    LEFT JOIN (SELECT content, runner, samples, tokens_before, tokens_after, templated FROM texts) USING (content, runner)
)
SELECT
    repo_id, path, downloads,
    coalesce(judged.change, 'untested') AS change,
    CASE WHEN judged.change IS NOT NULL THEN cause WHEN status = 'scanned' THEN 'not-scanned' ELSE status END AS cause,
    coalesce(accepted, false) AS accepted, variant, coalesce(detail, error) AS detail, samples, content,
    tokens_before, tokens_after, templated
FROM asked
LEFT JOIN judged USING (content, runner)
WHERE $same::BOOLEAN OR judged.change IS DISTINCT FROM 'same'
ORDER BY
    list_position(['regressed', 'changed', 'fixed', 'still_broken', 'untested', 'same'], change),
    downloads DESC, repo_id, path
