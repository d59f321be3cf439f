-- The rows that `unit_history` gains: for each folder, configured file and GGUF header whose standing differs from
-- its last row, or that is gone. `UnitHistoryRow` describes them.
WITH all_units AS NOT MATERIALIZED (
    SELECT
        repo_id, path, content, if(kind = 'transformers', 'configs', kind) AS layer,
        if(kind = 'gguf', '', stored.folder_of(path)) AS place, hash(repo_id, layer, place) AS unit
    FROM attachments
), reexamined AS (
    SELECT hash(stored.key_of_rows(examination, content)) AS content
    FROM stored.contents
    WHERE seq > (SELECT coalesce(max(seq), 0) FROM stored.unit_history)
), stirred AS MATERIALIZED (
    -- On most nights these are few, and finding them takes only numbers.
    SELECT unit
    FROM (SELECT unit, hash(content) AS content FROM all_units WHERE content IS NOT NULL) AS today
    FULL JOIN (
        SELECT
            hash(repo_id, layer, place) AS unit,
            arg_max_null(if(digest IS NULL, NULL, hash(standing.content)), seq) AS content
        FROM stored.unit_history
        WHERE len(library) = 0
        GROUP BY unit
    ) AS last USING (unit)
    WHERE today.content IS DISTINCT FROM last.content OR today.content IN (FROM reexamined)
), units AS MATERIALIZED (
    FROM all_units SEMI JOIN stirred USING (unit)
), settled AS MATERIALIZED (
    -- What a later scan may answer otherwise is no fact yet, so the last row stands until then.
    SELECT content, kind, rule_set
    FROM contents
    WHERE kind <> 'file' AND content IN (SELECT content FROM units)
        AND content NOT IN (SELECT content FROM stored.results WHERE unsettled)
        AND content NOT IN (SELECT content FROM content_findings WHERE rule IN $untested_rules)
), by_reader AS MATERIALIZED (
    SELECT
        content, library,
        [tried[2] FOR tried IN list_sort(list((position, version)))] AS tested_on,
        coalesce([tried[2] FOR tried IN list_sort(list((position, version)) FILTER (status <> 'ok'))], []) AS fails_on
    FROM content_results
    SEMI JOIN settled USING (content)
    JOIN versions USING (library, version)
    WHERE conclusive AND variant <> 'slow' AND library <> reference_library()
    GROUP BY content, library
), differing AS (
    SELECT content, library, list_sort(list(DISTINCT version)) AS differs_on
    FROM stored.output_changes
    WHERE library <> reference_library()
    GROUP BY content, library
), faults AS (
    SELECT content, list_sort(list(DISTINCT rule)) AS errors
    FROM content_findings SEMI JOIN settled USING (content)
    WHERE severity = 'error'
    GROUP BY content
), standings AS MATERIALIZED (
    SELECT *, md5([content, rule_set, (tested_on, fails_on, differs_on, errors)::VARCHAR]::VARCHAR)[:16] AS digest
    FROM (
        SELECT content, library, tested_on, fails_on, coalesce(differs_on, []) AS differs_on, []::VARCHAR[] AS errors
        FROM by_reader LEFT JOIN differing USING (content, library)
        UNION ALL
        SELECT content, '', list_sort(coalesce(tested_on, [])), [], [], coalesce(errors, [])
        FROM settled
        LEFT JOIN faults USING (content)
        LEFT JOIN (SELECT content, flatten(list(tested_on)) AS tested_on FROM by_reader GROUP BY content) USING (content)
    )
    JOIN settled USING (content)
), last AS MATERIALIZED (
    SELECT seq, repo_id, layer, place, library, digest
    FROM stored.unit_history
    SEMI JOIN (
        SELECT max(seq) AS seq
        FROM stored.unit_history
        WHERE hash(repo_id, layer, place) IN (FROM stirred)
        GROUP BY repo_id, layer, place, library
    ) USING (seq)
), changed AS MATERIALIZED (
    SELECT repo_id, layer, place, library, path, content, last.seq
    FROM units
    JOIN (SELECT content, library, digest FROM standings) AS today USING (content)
    LEFT JOIN last USING (repo_id, layer, place, library)
    WHERE today.digest IS DISTINCT FROM last.digest
), gone AS (
    -- A unit also leaves `attachments` when a commit is read without its layer, or cannot be read at all.
    SELECT repo_id, layer, place, library, unseen.seq
    FROM (FROM last ANTI JOIN units USING (repo_id, layer, place) WHERE digest IS NOT NULL) AS unseen
    JOIN stored.repos USING (repo_id)
    WHERE true NOT IN [
        if(entry.path ILIKE '%.gguf', layer = 'gguf', layer <> 'gguf' AND stored.folder_of(entry.path) = place)
        FOR entry IN files || others
    ]
), watched AS (
    -- Whether a unit that a run is first to see is new, or has only not been looked for.
    SELECT
        layer, list(run_id) FILTER (run_id > first_run) AS later_runs,
        count(*) = (SELECT count(*) FROM runs) OR bool_or(selection LIKE 'all%' AND status = 'complete') AS everywhere
    FROM (
        SELECT *, min(run_id) OVER (PARTITION BY layer) AS first_run
        FROM (SELECT run_id, selection, status, unnest(layers) AS layer FROM runs)
    )
    GROUP BY layer
), arrivals AS (
    SELECT repo_id, layer, place, library, true AS is_new
    FROM (FROM changed WHERE seq IS NULL)
    JOIN watched USING (layer)
    LEFT JOIN (
        SELECT repo_id, path, min(run_id) AS file_seen
        FROM stored.history SEMI JOIN (FROM changed WHERE seq IS NULL) USING (repo_id, path)
        GROUP BY repo_id, path
    ) USING (repo_id, path)
    -- A reader that is new to a known unit brings no news.
    ANTI JOIN (FROM last WHERE digest IS NOT NULL) AS known USING (repo_id, layer, place)
    WHERE if(file_seen IS NULL, everywhere AND $run_id IN later_runs, file_seen IN later_runs)
), added AS (
    SELECT
        repo_id, layer, place, library, changed.seq, digest,
        {
            kind: kind, path: path, content: content, revision: revision, rule_set: rule_set,
            tested_on: tested_on, fails_on: fails_on, differs_on: differs_on, errors: errors
        } AS standing
    FROM changed
    JOIN standings USING (content, library)
    JOIN (SELECT repo_id, revision FROM repos) USING (repo_id)
    UNION ALL BY NAME
    FROM gone
)
SELECT
    $run_id AS run_id, $now AS seen_at, added.* EXCLUDE (seq),
    if(added.seq IS NULL AND is_new IS NULL, added.standing, earlier.standing) AS previous
FROM added
LEFT JOIN (SELECT seq, standing FROM stored.unit_history SEMI JOIN added USING (seq)) AS earlier USING (seq)
LEFT JOIN arrivals USING (repo_id, layer, place, library)
