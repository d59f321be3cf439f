-- The most downloaded files of $listed on which lines of the user's text change, each with its repo's stored row.
-- One stands for the copies that fare alike.
WITH changing AS (
    SELECT DISTINCT ON (content, lines, tokens_after) repo_id, path, downloads, lines
    FROM query_table($listed)
    WHERE len(lines) > 0
    ORDER BY downloads DESC, repo_id, path
    LIMIT $count
)
SELECT repos.*, changing.path AS changed_path, lines
FROM changing JOIN stored.repos USING (repo_id)
ORDER BY changing.downloads DESC, repo_id, changed_path
