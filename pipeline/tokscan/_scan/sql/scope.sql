-- The repos that this scan is about. `asked` marks those that the user named or picked with a query.
CREATE OR REPLACE TABLE scope AS
SELECT repo_id, named.repo_id IS NOT NULL AS asked
FROM stored.repos LEFT JOIN named USING (repo_id)
WHERE asked OR (seen_run = $run_id AND status <> 'missing')
    OR ($prefix IS NOT NULL AND source = 'hub' AND status <> 'missing' AND starts_with(lower(repo_id), $prefix))
