-- `entryOf` in directory.js names these fields. What is null in the object is left out.
WITH listed AS MATERIALIZED (
    FROM query_table($directory) WHERE place BETWEEN $first AND $last
), units AS (
    SELECT repo AS number, list(json_array(held.path, held.kind, unit.number, status, size, error)) AS units
    FROM query_table($holdings) AS held
    SEMI JOIN listed ON listed.number = repo
    LEFT JOIN query_table($units) AS unit USING (content)
    WHERE held.path IS NOT NULL
    GROUP BY repo
), others AS (
    SELECT repo_id, list(json_array(path, kind, NULL, status, size, error)) AS others
    FROM query_table($others) SEMI JOIN listed USING (repo_id)
    GROUP BY repo_id
), kin AS (
    SELECT repo_id, {relation: relation, change: change, cause: cause, detail: detail, path: path} AS lineage
    FROM lineage SEMI JOIN listed USING (repo_id)
), origins AS (
    SELECT repo_id, list(DISTINCT json_array(cause, origin, may_be_older)) AS origins
    FROM query_table($inherited) SEMI JOIN listed USING (repo_id)
    GROUP BY repo_id
)
SELECT
    json_array(
        repo_id, number, downloads, status, left(revision, 10),
        json_merge_patch('{}', to_json({
            error: error, private: nullif(private, false), gated: nullif(gated, false), base: base_model,
            units: units, others: others, lineage: lineage, origins: origins, heirs: heirs
        }))
    )
FROM listed
LEFT JOIN units USING (number)
LEFT JOIN others USING (repo_id)
LEFT JOIN kin USING (repo_id)
LEFT JOIN origins USING (repo_id)
LEFT JOIN query_table($heirs) USING (repo_id)
ORDER BY place
