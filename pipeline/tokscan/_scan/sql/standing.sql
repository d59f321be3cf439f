-- How many repos, files and attachments of $scope have each status and verdict.
SELECT 'repos' AS counted, status AS name, count(*) AS count FROM repos SEMI JOIN query_table($scope) USING (repo_id) GROUP BY ALL
UNION ALL
SELECT
    CASE WHEN grouping(status) = 0 THEN 'files' ELSE 'verdicts' END, coalesce(status, verdict), count(*)
FROM files SEMI JOIN query_table($scope) USING (repo_id)
GROUP BY GROUPING SETS (status, verdict)
UNION ALL
SELECT
    CASE attachments.kind WHEN 'gguf' THEN 'gguf_files' ELSE 'folders' END,
    CASE
        WHEN contents.content IS NULL THEN 'untested'
        WHEN content IN (SELECT content FROM content_findings WHERE severity = 'error') THEN 'with_errors'
        WHEN content IN (SELECT content FROM content_findings WHERE rule IN $untested_rules) THEN 'untested'
        ELSE 'without_errors'
    END,
    count(*)
FROM attachments SEMI JOIN query_table($scope) USING (repo_id) LEFT JOIN contents USING (content)
WHERE attachments.kind <> 'configured'
GROUP BY ALL
ORDER BY count DESC, name
