-- What has changed since an earlier run?
--
-- One row for each file that is `broken` or `fixed` now and was not then, or that was `added`, `removed` or
-- `changed`. `reason` is `new_repo`, `changed_file`, `new_release`, or `retested` for the same bytes on the same
-- versions. `part` is `tokenizer`, `config`, `template` or `gguf`. The rows that `tokscan changes` lists have an
-- `alert`, and a file has one row for each of its alerts:
--
--   broken      It fails where it worked, or has a new error.
--   deleted     A tokenizer, its config or chat template, or its repo, is gone.
--   replaced    After a commit, the same text gets other ids.
--   changed     A new release runs it, and gives other output.
--   uncompared  It changed, and cannot be compared with what it was.
--
-- $since (optional): A run's id. By default, the run before the last one that ended.
-- $change (optional): Only this change.

WITH cut AS (
    SELECT
        coalesce($since::BIGINT, (max(run_id, 2) FILTER (status <> 'running'))[2], 0) AS run_id,
        max(run_id) AS last_id
    FROM runs
), later_runs AS (
    -- As a join, it lets DuckDB skip the older history unread.
    SELECT unnest(range(run_id + 1, last_id + 1)) AS run_id FROM cut
), readers AS (
    -- A name stands for new code if it got that after the last run that surely tried it on everything.
    SELECT
        library,
        coalesce(list(version) FILTER (NOT published), []) AS builds,
        coalesce(list(version) FILTER (first_run > last_complete), []) AS renewed
    FROM versions, (
        SELECT coalesce(max(runs.run_id), 0) AS last_complete
        FROM runs, cut
        WHERE status = 'complete' AND runs.run_id <= cut.run_id
    )
    GROUP BY library

-- Each tokenizer.json, then and now.

), recent AS MATERIALIZED (
    FROM file_history JOIN later_runs USING (run_id)
), ends AS (
    SELECT repo_id, path, min(run_id) AS first_run, max(run_id) AS last_run FROM recent GROUP BY repo_id, path
), file_ends AS MATERIALIZED (
    SELECT
        ends.repo_id, ends.path, now.run_id, now.seen_at, 'tokenizer' AS part, reference_library() AS library,
        now.sha256 AS content, was.previous_sha256 AS content_then, content <> content_then AS edited,
        now.sha256, now.verdict, was.previous_verdict,
        coalesce(now.tested_on, []) AS tested, coalesce(was.previous_tested_on, []) AS tested_then,
        coalesce(now.fails_on, []) AS failing, coalesce(was.previous_fails_on, []) AS failing_then,
        coalesce(now.differs_on, []) AS differing, coalesce(was.previous_differs_on, []) AS differing_then
    FROM ends
    JOIN recent AS now ON (now.repo_id, now.path, now.run_id) = (ends.repo_id, ends.path, last_run)
    JOIN recent AS was ON (was.repo_id, was.path, was.run_id) = (ends.repo_id, ends.path, first_run)
), once_bad AS (
    -- New reference versions leave a file without a verdict until a run reaches it.
    SELECT DISTINCT repo_id, path, sha256, true AS once_bad
    FROM file_history
    SEMI JOIN (FROM file_ends WHERE previous_verdict = 'untested' AND NOT edited) USING (repo_id, path, sha256)
    WHERE verdict IN ('broken', 'regressed', 'faulty') AND run_id <= (SELECT run_id FROM cut)
), file_steps AS (
    SELECT
        *,
        [v FOR v IN failing IF v IN tested_then AND v NOT IN failing_then] AS lost,
        [v FOR v, i IN tested IF v IN failing AND v NOT IN tested_then AND i > 1 AND tested[i - 1] NOT IN failing]
            AS refusing,
        [v FOR v IN failing_then IF v IN tested AND v NOT IN failing] AS gained,
        coalesce(verdict IN ('broken', 'regressed', 'faulty'), false) AS bad,
        coalesce(previous_verdict IN ('broken', 'regressed', 'faulty'), false) AS bad_then,
        -- A verdict that only catches up with the results says nothing new.
        edited IS FALSE AND (
            once_bad IS TRUE
            OR (previous_verdict = 'untested' AND len(failing_then) > 0)
            OR (verdict <> 'faulty' AND list_has_all(failing_then, failing))
        ) AS is_old_news
    FROM file_ends LEFT JOIN once_bad USING (repo_id, path, sha256)
), file_changes AS MATERIALIZED (
    SELECT
        repo_id, path, run_id, seen_at, part, library, content, sha256, verdict, previous_verdict,
        CASE
            WHEN content IS NULL THEN if(content_then IS NULL, NULL, 'removed')
            WHEN len(lost) + len(refusing) > 0 THEN 'broken'
            WHEN bad AND NOT bad_then AND NOT is_old_news THEN 'broken'
            WHEN len(gained) > 0 OR (bad_then AND NOT bad AND verdict <> 'untested') THEN 'fixed'
            WHEN content_then IS NULL THEN 'added'
            WHEN edited THEN 'changed'
        END AS change,
        CASE change
            WHEN 'broken' THEN [v FOR v IN failing IF v NOT IN failing_then]
            WHEN 'fixed' THEN gained
            ELSE []
        END AS versions,
        CASE
            WHEN content_then IS NULL THEN 'new_repo'
            WHEN len(lost) = 0 AND len(refusing) > 0 AND len(tested_then) > 0 THEN 'new_release'
            WHEN edited IS NOT FALSE THEN 'changed_file'
            WHEN len(tested_then) > 0 AND versions && builds THEN 'new_release'
            ELSE 'retested'
        END AS reason
    FROM file_steps LEFT JOIN readers USING (library)
    WHERE change IS NOT NULL
), file_problems AS (
    SELECT content, list((effect = 'faulty', cause, versions, detail)) AS problems
    FROM content_problems
    WHERE library = reference_library() AND effect <> 'differs'
        AND content IN (SELECT content FROM file_changes WHERE change = 'broken')
    GROUP BY content
), file_rows AS (
    SELECT * EXCLUDE (problems, problem), problem[2] AS cause, problem[4] AS detail
    FROM (
        -- The cause on the newest version that broke, or else the file's own fault.
        SELECT *, if(change = 'broken', list_min([p FOR p IN problems IF p[1] OR versions[-1] IN p[3]]), NULL) AS problem
        FROM file_changes LEFT JOIN file_problems USING (content)
    )

-- Each folder, configured file and GGUF header, then and now: in each reader, and with no `library` under the rules.

), unit_ends AS MATERIALIZED (
    SELECT
        repo_id, coalesce(now.path, was.path) AS path, run_id, seen_at, nullif(library, '') AS library, now, was,
        CASE layer WHEN 'configs' THEN 'config' WHEN 'configured' THEN 'tokenizer' ELSE layer END AS part,
        now.content AS content, was.content AS content_then,
        -- A folder's key also changes when a scan reads more of it. A local one has no revision to tell by.
        content <> content_then AND coalesce(now.revision <> was.revision, now.kind = was.kind) AS edited,
        if(was IS NULL, 'new_repo', 'changed_file') AS reason,
        coalesce(now.tested_on, []) AS tested, coalesce(was.tested_on, []) AS tested_then,
        coalesce(now.fails_on, []) AS failing, coalesce(was.fails_on, []) AS failing_then,
        coalesce(now.differs_on, []) AS differing, coalesce(was.differs_on, []) AS differing_then
    FROM (
        SELECT
            repo_id, layer, library, max(run_id) AS run_id, max(seen_at) AS seen_at,
            arg_max_null(standing, run_id) AS now, arg_min_null(previous, run_id) AS was
        FROM stored.unit_history JOIN later_runs USING (run_id)
        WHERE standing IS DISTINCT FROM previous
        GROUP BY repo_id, layer, place, library
    )
    WHERE now IS DISTINCT FROM was
), errors_found AS MATERIALIZED (
    SELECT DISTINCT ON (content, rule, file) content, rule, file, pointer, library, versions, cause, message
    FROM content_findings SEMI JOIN unit_ends USING (content)
    WHERE severity = 'error'
    ORDER BY pointer, message
), rules_of_old AS (
    -- The rules of which it is known that an earlier set had them.
    SELECT rule_set, list(DISTINCT rule) AS rules
    FROM content_findings JOIN contents USING (content)
    WHERE severity = 'error' AND rule_set IN (SELECT was.rule_set FROM unit_ends WHERE was.rule_set <> now.rule_set)
    GROUP BY rule_set
), new_errors AS MATERIALIZED (
    SELECT
        repo_id, run_id, seen_at, content, reason, found.library, found.versions, unit.path AS unit_path,
        coalesce(stored.folder_of(unit.path) || file, unit.path) AS path,
        if(
            part = 'config' AND (regexp_matches(file, '\.jinja$|^chat_template') OR starts_with(pointer, '/chat_template')),
            'template', part
        ) AS part,
        was IS NULL OR (
            (was.rule_set = now.rule_set OR coalesce(rule IN rules, false))
            AND (was.kind, now.kind) <> ('configs', 'transformers')
            AND (len(found.versions) = 0 OR found.library = reference_library() OR found.versions && tested_then)
        ) AS was_looked_for,
        if(was_looked_for, 'broken', 'changed') AS change,
        if(was_looked_for, NULL, 'uncompared') AS alert,
        if(was_looked_for, cause, 'not-looked-for') AS cause,
        message AS detail
    FROM unit_ends AS unit
    JOIN errors_found AS found USING (content)
    LEFT JOIN rules_of_old ON rules_of_old.rule_set = was.rule_set
    WHERE unit.library IS NULL AND (was IS NULL OR (edited AND rule NOT IN was.errors))
), unit_steps AS MATERIALIZED (
    SELECT
        *,
        [v FOR v IN failing IF v IN tested_then AND v NOT IN failing_then AND (edited OR v IN renewed)] AS lost,
        [
            v FOR v, i IN tested
            IF v IN failing AND v NOT IN tested_then AND tested[:i - 1] && tested_then AND tested[i - 1] NOT IN failing
        ] AS refusing,
        -- What only needs a recent release is not broken.
        (was IS NULL OR edited) AND len(failing_then) = 0 AND tested[-1] IN failing AS fails_on_newest,
        [v FOR v IN failing_then IF v IN tested AND v NOT IN failing] AS gained
    FROM unit_ends LEFT JOIN readers USING (library)
    WHERE now IS NOT NULL
), new_failures AS (
    SELECT
        repo_id, path, run_id, seen_at, part, library, content, 'broken' AS change, cause, error AS detail,
        if(edited IS FALSE OR (len(lost) = 0 AND len(refusing) > 0), 'new_release', reason) AS reason, versions
    FROM (
        SELECT *, [v FOR v IN failing IF v NOT IN failing_then] AS versions, versions[-1] AS version
        FROM unit_steps
        WHERE len(lost) + len(refusing) > 0 OR fails_on_newest
    ) AS unit
    LEFT JOIN (FROM content_results WHERE variant <> 'slow' AND status <> 'ok') USING (content, library, version)
    -- What a rule has said, or follows from a commit that broke tokenizer.json itself, is not said again.
    ANTI JOIN (SELECT repo_id, unit_path AS path, content, cause FROM new_errors) USING (repo_id, path, content, cause)
    ANTI JOIN (FROM file_changes WHERE change = 'broken' AND verdict = 'broken' AND reason <> 'new_release')
        USING (repo_id, path)
), mended AS (
    SELECT DISTINCT ON (repo_id, path, part)
        repo_id, path, run_id, seen_at, part, library, content, 'fixed' AS change, gained AS versions,
        if(edited, 'changed_file', if(gained && renewed, 'new_release', 'retested')) AS reason
    FROM unit_steps
    WHERE len(gained) > 0 OR (edited AND now.kind = was.kind AND len(was.errors) > 0 AND len(now.errors) = 0)
    ORDER BY library NULLS LAST
), vanished AS (
    -- `file_rows` has those with a tokenizer.json. A config without any vocabulary is no tokenizer.
    SELECT
        repo_id, was.path AS path, run_id, seen_at, if(part = 'config', 'tokenizer', part) AS part,
        'removed' AS change, 'changed_file' AS reason
    FROM unit_ends
    WHERE library IS NULL AND NOT regexp_matches(was.path, '(^|/)tokenizer(_config)?\.json$')
        AND (now IS NULL OR ends_with(now.path, 'tokenizer_config.json'))
), lost_parts AS (
    SELECT
        repo_id, unit.run_id, seen_at, unit.content, lost AS part, 'removed' AS change, 'changed_file' AS reason,
        if(lost = 'config', stored.folder_of(path) || 'tokenizer_config.json', path) AS path, lost || '-removed' AS cause
    FROM (FROM unit_ends WHERE library IS NULL AND edited) AS unit
    JOIN stored.contents AS new ON new.content = unit.content
    JOIN stored.contents AS old ON old.content = content_then
    CROSS JOIN unnest(['config', 'template']) AS parts(lost)
    -- What is damaged, or could not be read, only seems to be gone.
    ANTI JOIN (SELECT repo_id, unit_path AS path FROM new_errors WHERE part <> 'template') USING (repo_id, path)
    ANTI JOIN (FROM repo_files WHERE status <> 'scanned' AND kind IN ('config', 'template')) USING (repo_id)
    WHERE (old.details ->> ('has_' || lost)) = 'true' AND (new.details ->> ('has_' || lost)) = 'false'

-- Other output, where nothing fails.

), followed AS (
    SELECT *, true AS stands_alone FROM file_ends
    UNION ALL BY NAME
    -- Of a folder with a tokenizer.json, or one that nothing loads, no comparison is expected.
    SELECT
        * EXCLUDE (now, was),
        part = 'gguf' OR (now.kind = 'transformers' AND NOT ends_with(path, 'tokenizer.json')) AS stands_alone
    FROM unit_ends
), silent_changes AS (
    SELECT DISTINCT ON (repo_id, path, part, library)
        repo_id, path, run_id, seen_at, part, library, content, sha256, verdict, previous_verdict, versions, cause,
        'changed' AS change, 'changed' AS alert, 'new_release' AS reason,
        concat(
            'Other ', replace(replace(kind, '_', ' '), 'decoded', 'decoded text'), ' than on ', other_version,
            ' for "' || left(text, 80) || '"'
        ) AS detail
    FROM (
        SELECT
            *,
            [
                v FOR v, i IN tested
                IF v IN differing AND v NOT IN differing_then AND tested[:i - 1] && tested_then
                    AND (v NOT IN tested_then OR (v IN renewed AND NOT edited))
            ] AS versions
        FROM (FROM followed WHERE len(differing) > 0) JOIN readers USING (library)
    )
    JOIN stored.output_changes USING (content, library)
    WHERE version IN versions
    ORDER BY kind <> 'ids', version, kind, cause
), edits AS MATERIALIZED (
    -- tokenizers.js reads the same file as the Rust library, which speaks for it.
    SELECT *, content IN (FROM stored.random_ids) OR content_then IN (FROM stored.random_ids) AS is_random
    FROM followed
    WHERE edited AND (part <> 'tokenizer' OR library = reference_library())
), answers AS MATERIALIZED (
    SELECT content, library, version, position, outputs AS digest, probe_set IN sets_with_shared_texts() AS comparable
    FROM stored.results JOIN versions USING (library, version, runtime)
    WHERE outputs IS NOT NULL AND variant IN ('default', 'gguf')
        AND content IN (SELECT unnest([content, content_then]) FROM edits)
), answer_pairs AS MATERIALIZED (
    SELECT pair.*, new.library, new.version, new.position, new.digest, old.digest AS digest_then
    FROM (SELECT DISTINCT content, content_then FROM edits) AS pair
    JOIN answers AS new ON new.content = pair.content
    JOIN answers AS old ON (old.content, old.library, old.version) = (pair.content_then, new.library, new.version)
    WHERE new.comparable AND old.comparable
), shared_ids AS MATERIALIZED (
    SELECT digest, stored.shared_ids(any_value(outputs)) AS ids
    FROM stored.outputs
    WHERE digest IN (SELECT unnest([digest, digest_then]) FROM answer_pairs WHERE digest <> digest_then)
    GROUP BY digest
), compared_answers AS (
    SELECT
        answer_pairs.*,
        -- A text that raised has no ids, so it is neither the same nor other.
        [both_[1].ids <> both_[2].ids OR both_[1].plain_ids <> both_[2].plain_ids FOR both_ IN list_zip(old.ids, new.ids)]
            AS other_ids,
        list_position(other_ids, true) AS first_other
    FROM answer_pairs
    LEFT JOIN shared_ids AS new ON new.digest = answer_pairs.digest
    LEFT JOIN shared_ids AS old ON old.digest = digest_then
    WHERE answer_pairs.digest = digest_then OR new.digest IS NOT NULL
), comparisons AS (
    SELECT DISTINCT ON (content, content_then)
        content, content_then, library AS compared_in, min(first_other) AS first_other,
        coalesce(list(version ORDER BY position) FILTER (compared_answers.first_other > 0), []) AS versions
    FROM compared_answers
    GROUP BY content, content_then, library
    ORDER BY len(versions) = 0, library
), token_edits AS MATERIALIZED (
    -- No shared text holds an added token. Where the library numbers them itself, a file's ids for them mean nothing.
    SELECT DISTINCT edits.content, content_then, new.added_tokens.blocks, old.added_tokens.blocks AS blocks_then
    FROM edits
    JOIN stored.contents AS new ON new.content = edits.content
    JOIN stored.contents AS old ON old.content = content_then
    WHERE new.added_tokens.whole AND old.added_tokens.whole
        AND edits.content NOT IN (SELECT content FROM content_findings WHERE rule = 'added-token-renumbered')
        AND content_then NOT IN (SELECT content FROM content_findings WHERE rule = 'added-token-renumbered')
), moved_tokens AS (
    SELECT content, content_then, min(token) AS moved_token
    FROM (
        SELECT content, content_then, token
        FROM (
            SELECT *, true AS is_new, unnest([b FOR b IN blocks IF b NOT IN blocks_then]) AS digest FROM token_edits
            UNION ALL
            SELECT *, false, unnest([b FOR b IN blocks_then IF b NOT IN blocks]) FROM token_edits
        )
        JOIN stored.block_tokens USING (digest)
        GROUP BY content, content_then, token
        HAVING min(id) FILTER (is_new) <> min(id) FILTER (NOT is_new)
    )
    GROUP BY content, content_then
), replacements AS MATERIALIZED (
    SELECT DISTINCT ON (repo_id, path)
        repo_id, path, edits.run_id, seen_at, part, coalesce(compared_in, library) AS library, edits.content,
        sha256, edits.verdict, previous_verdict, versions, 'changed' AS change, 'changed_file' AS reason,
        CASE
            WHEN first_other IS NOT NULL AND is_random THEN 'random-ids'
            WHEN first_other IS NOT NULL THEN 'other-ids'
            WHEN NOT stands_alone THEN NULL
            -- What gave no ids, or gives none, is `fixed` or `broken`.
            WHEN (len(failing) > 0 AND failing = tested) OR (len(failing_then) > 0 AND failing_then = tested_then) THEN NULL
            WHEN moved_token IS NOT NULL THEN 'other-ids'
            WHEN compared_in IS NULL THEN 'no-common-version'
            WHEN new.vocabulary <> old.vocabulary THEN 'other-vocabulary'
        END AS cause,
        if(cause = 'other-ids', 'replaced', 'uncompared') AS alert,
        CASE cause
            WHEN 'other-ids' THEN 'Other ids for "' || left(coalesce(shared_texts()[first_other], moved_token), 80) || '"'
        END AS detail
    FROM edits
    LEFT JOIN comparisons USING (content, content_then)
    LEFT JOIN moved_tokens USING (content, content_then)
    LEFT JOIN contents AS new ON new.content = edits.content
    LEFT JOIN contents AS old ON old.content = edits.content_then
    -- A reader knows better than the rules whether a unit gives ids.
    QUALIFY cause IS NOT NULL AND (edits.library IS NOT NULL OR count(*) OVER (PARTITION BY repo_id, path, part) = 1)
    ORDER BY alert, sha256 IS NULL, edits.library

-- All of it, by repo.

), everything AS MATERIALIZED (
    FROM file_rows ANTI JOIN (FROM replacements WHERE sha256 IS NOT NULL) USING (repo_id, path, change)
    UNION ALL BY NAME SELECT * EXCLUDE (unit_path, was_looked_for) FROM new_errors
    UNION ALL BY NAME FROM new_failures
    UNION ALL BY NAME FROM mended
    UNION ALL BY NAME FROM vanished
    UNION ALL BY NAME FROM lost_parts
    UNION ALL BY NAME FROM silent_changes
    UNION ALL BY NAME
    -- A header that has become unreadable is `broken`, which says enough.
    FROM replacements
    WHERE alert = 'replaced' OR sha256 IS NOT NULL OR (repo_id, path) NOT IN (SELECT (repo_id, path) FROM new_errors)
), known AS (
    SELECT DISTINCT repo_id, true AS known
    FROM (SELECT repo_id, run_id FROM file_history UNION ALL SELECT repo_id, run_id FROM stored.unit_history)
    SEMI JOIN (FROM everything WHERE reason = 'new_repo') USING (repo_id)
    WHERE run_id <= (SELECT run_id FROM cut)
), losses AS (
    SELECT
        repo_id, downloads,
        CASE
            WHEN renamed_to IS NOT NULL THEN NULL
            -- A scan into a store of format 1 wrote this without asking for the repo by name.
            WHEN starts_with(error, 'The Hub no longer lists it') THEN 'repo-unlisted'
            WHEN status = 'missing' THEN 'repo-gone'
            WHEN status = 'disabled' THEN 'repo-disabled'
            ELSE 'file-deleted'
        END AS loss
    FROM stored.repos
)
SELECT
    repo_id, path, downloads, change,
    if(reason = 'new_repo' AND known, 'changed_file', reason) AS reason,
    coalesce(versions, []) AS versions,
    if(change = 'removed', coalesce(cause, loss), cause) AS cause,
    verdict, previous_verdict, run_id, seen_at, sha256,
    CASE
        WHEN change = 'broken' THEN 'broken'
        WHEN change = 'removed' AND loss IS NOT NULL THEN if(loss = 'repo-unlisted', 'uncompared', 'deleted')
        ELSE alert
    END AS alert,
    part, library, detail, content
FROM everything
JOIN losses USING (repo_id)
LEFT JOIN known USING (repo_id)
WHERE change = coalesce($change, change)
ORDER BY
    list_position(['broken', 'fixed', 'changed', 'added', 'removed'], change), downloads DESC, repo_id, path, part, cause
