-- Views are bound when they are read, so replacing `stored.repos` narrows all that are built on it.

CREATE TABLE stored.selected_repos AS
-- A deleted repo that is asked for by name counts as unread.
SELECT * REPLACE (if(status = 'missing' AND repo_id IN (FROM named), NULL, last_modified) AS last_modified)
FROM stored.repos SEMI JOIN selected USING (repo_id)
UNION ALL BY NAME
SELECT repo_id, 0 AS downloads, 'not-scanned' AS status, [] AS files, [] AS others, [] AS attachments
FROM selected ANTI JOIN stored.repos USING (repo_id);

CREATE OR REPLACE VIEW stored.repos AS FROM stored.selected_repos;

-- The trend is kept as totals for the whole store, which would pass for those of the selection.
ALTER VIEW stored.trend RENAME TO whole_trend;
CREATE VIEW stored.trend AS FROM stored.whole_trend LIMIT 0;
