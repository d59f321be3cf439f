-- All that a repo's page shows of each unit. What is null in an object is left out.
WITH units AS MATERIALIZED (
    SELECT number, content, repos FROM query_table($units) WHERE number BETWEEN $first AND $last
), silent AS (
    SELECT DISTINCT content, library, unnest(versions) AS version, true AS is_silent
    FROM content_problems SEMI JOIN units USING (content)
    WHERE effect <> 'fails'
), marked AS (
    SELECT
        content, nullif(variant, 'default') AS variant, nullif(status, 'ok') AS status, result.stage, result.error,
        result.cause, text, list_sort(list(runtime.number)) AS runtimes,
        CASE
            WHEN NOT conclusive THEN 'untested'
            WHEN status <> 'ok' THEN 'fails'
            WHEN variant = 'slow' THEN 'works'
            WHEN outcome = 'works' AND is_silent THEN 'differs'
            ELSE outcome
        END AS mark
    FROM content_results AS result
    SEMI JOIN units USING (content)
    JOIN query_table($runtimes) AS runtime USING (library, version)
    LEFT JOIN content_outcomes USING (content, library, version)
    LEFT JOIN silent USING (content, library, version)
    GROUP BY ALL
), results AS (
    SELECT
        content,
        list(json_merge_patch('{}', to_json({
            runtimes: runtimes, mark: mark, variant: variant, status: status, stage: stage, error: error, cause: cause,
            text: text
        }))) AS results
    FROM marked
    GROUP BY content
), findings AS (
    SELECT
        content,
        list(json_merge_patch('{}', to_json({
            rule: rule, cause: nullif(cause, rule), severity: severity, fault: fault, library: library,
            versions: versions, file: file, pointer: pointer, line: line, "column": "column", message: message,
            remedy: remedy, snippet: snippet
        }))) AS findings
    FROM content_findings SEMI JOIN units USING (content)
    GROUP BY content
), sides AS (
    -- Most pairs of versions show the same two outputs.
    SELECT
        content, kind, rare, cause, text, tokens, other_tokens,
        if(tokens IS NULL, output, NULL) AS output, if(tokens IS NULL, other_output, NULL) AS other_output,
        nullif(variant, 'default') AS variant, nullif(other_variant, 'default') AS other_variant,
        list_sort(list_distinct(list(later.number))) AS runtimes,
        list_sort(list_distinct(list(earlier.number))) AS other_runtimes
    FROM content_divergences
    SEMI JOIN units USING (content)
    JOIN query_table($runtimes) AS later USING (library, version)
    JOIN query_table($runtimes) AS earlier ON (earlier.library, earlier.version) = (other_library, other_version)
    GROUP BY ALL
), differences AS (
    SELECT
        content,
        list(json_merge_patch('{}', to_json({
            kind: kind, everyday: everyday(rare, kind), cause: cause, text: text,
            before: {runtimes: other_runtimes, variant: other_variant, output: other_output, tokens: other_tokens},
            after: {runtimes: runtimes, variant: variant, output: output, tokens: tokens}
        }))) AS differences
    FROM sides
    GROUP BY content
), trips AS (
    SELECT content, list(json_array(saved_by, read_by, status, error)) AS trips
    FROM content_round_trips SEMI JOIN units USING (content)
    WHERE conclusive AND (status <> 'ok' OR NOT same_ids)
    GROUP BY content
), components AS (
    SELECT content, list_sort(list([pointer, left(coalesce(type, ''), $longest)])) AS components
    FROM content_components SEMI JOIN units USING (content)
    GROUP BY content
)
SELECT
    json_merge_patch('{}', to_json({
        hash: left(content, 12), repos: repos, verdict: verdict, vocabulary: vocabulary_size,
        pin: {requirement: requirement, transformers: transformers},
        results: results, findings: findings, differences: differences, trips: trips, components: components
    }))
FROM units
LEFT JOIN contents USING (content)
LEFT JOIN query_table($pins) USING (content)
LEFT JOIN results USING (content)
LEFT JOIN findings USING (content)
LEFT JOIN differences USING (content)
LEFT JOIN trips USING (content)
LEFT JOIN components USING (content)
ORDER BY number
