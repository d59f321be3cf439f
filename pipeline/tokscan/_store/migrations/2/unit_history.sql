WITH nothing AS (
    SELECT NULL::STRUCT(
        kind VARCHAR, path VARCHAR, content VARCHAR, revision VARCHAR, rule_set VARCHAR,
        tested_on VARCHAR[], fails_on VARCHAR[], differs_on VARCHAR[], errors VARCHAR[]
    ) AS standing
)
SELECT
    0::BIGINT AS seq, 0::BIGINT AS run_id, NULL::TIMESTAMP AS seen_at, '' AS repo_id, '' AS layer, '' AS place,
    '' AS library, '' AS digest, standing, standing AS previous
FROM nothing
LIMIT 0
