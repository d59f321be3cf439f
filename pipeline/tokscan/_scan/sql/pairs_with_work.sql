-- The $lacking comparisons that have either side in $scope. Each gets a few repos, since one may fail to answer.
-- Those of one base come together, so that its file is still at hand.
WITH in_scope AS MATERIALIZED (
    SELECT repo_id FROM query_table($scope)
    SEMI JOIN (SELECT unnest([repo_id, base_id]) AS repo_id FROM query_table($lacking)) USING (repo_id)
)
SELECT content, part, repo_id, path, base_id, base_path, with_configs
FROM (
    FROM query_table($lacking) SEMI JOIN in_scope USING (repo_id)
    UNION ALL
    SELECT lacking.*
    FROM query_table($lacking) AS lacking
    SEMI JOIN in_scope AS base ON base.repo_id = base_id
    ANTI JOIN in_scope AS own ON own.repo_id = lacking.repo_id
)
QUALIFY rank() OVER (PARTITION BY content ORDER BY gated, downloads DESC, repo_id, path) <= 3
ORDER BY base_id, gated, downloads DESC, repo_id, path
