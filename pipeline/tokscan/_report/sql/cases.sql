-- All that a comparison on these $kinds of unit is about. Cases with one `subject` fare alike.
SELECT repo.number AS repo, unit.number AS unit, hash(likeness, status) AS subject, cases.* EXCLUDE (repo_id, downloads)
FROM stored.cases_of($kinds::VARCHAR[]) AS cases
JOIN query_table($repos) AS repo USING (repo_id)
LEFT JOIN query_table($likeness) USING (content)
LEFT JOIN query_table($units) AS unit USING (content)
