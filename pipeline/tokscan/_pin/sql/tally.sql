SELECT
    version, count_if(fails)::BIGINT AS fails, count_if(ignores)::BIGINT AS ignores, count_if(differs)::BIGINT AS differs,
    count_if(untested)::BIGINT AS untested, count_if(fails OR ignores OR differs)::BIGINT AS blockers
FROM (
    SELECT
        version, bool_or(effect = 'fails') AS fails, bool_or(effect = 'ignores') AS ignores,
        bool_or(effect = 'differs') AS differs, bool_or(effect = 'untested') AS untested
    FROM query_table($obstacles)
    GROUP BY version, repo_id
) AS by_repo
GROUP BY version
