-- Each selected file with the example that stands for it, and each repo whose files are unknown.
-- What has no examination has the reason for that in the example's place.
SELECT
    repo_id, path, downloads, content,
    coalesce(example, CASE WHEN renamed THEN 'renamed' WHEN status = 'not-scanned' THEN 'not-stored' ELSE status END) AS example
FROM stored.cases_of(['file'])
LEFT JOIN query_table($alike) USING (content)
LEFT JOIN (SELECT repo_id, true AS renamed FROM stored.repos WHERE renamed_to IS NOT NULL) USING (repo_id)
