-- The repos whose verdict is `untested`, each under one reason. A repo with a graver verdict counts under that.
WITH ranks AS (
    SELECT verdict, row_number() OVER () AS gravity FROM query_table($verdicts)
), graver AS (
    SELECT repo_id
    FROM query_table($models) JOIN ranks USING (verdict)
    WHERE gravity < (SELECT gravity FROM ranks WHERE verdict = 'untested')
)
SELECT reason, count(*) AS repos
FROM (SELECT min(reason) AS reason FROM query_table($untested) ANTI JOIN graver USING (repo_id) GROUP BY repo_id)
GROUP BY reason
ORDER BY repos DESC, reason
