-- All that each repo holds for examining. A repo without a tokenizer.json also has a row without a kind.
-- Rows with one `subject` get the same tags.
WITH own_files AS MATERIALIZED (
    SELECT repo_id, path, 'file' AS kind, sha256 AS content, status, error, size FROM files
    UNION ALL BY NAME
    SELECT repo_id, 'file' AS kind, status FROM unread_repos
), everything AS (
    FROM own_files
    UNION ALL BY NAME
    SELECT repo_id, path, kind, content FROM attachments
    UNION ALL BY NAME
    SELECT repo_id, path, 'pair' AS kind, content FROM stored.pairs SEMI JOIN contents USING (content)
    UNION ALL BY NAME
    SELECT repo_id, status FROM repos ANTI JOIN own_files USING (repo_id)
)
SELECT number AS repo, hash(content, kind, status) AS subject, everything.* EXCLUDE (repo_id)
FROM everything JOIN query_table($repos) USING (repo_id)
