CREATE VIEW listed AS
SELECT
    * REPLACE (coalesce(cause, 'superseded') AS cause), reason AS section, sha256 AS content, false AS accepted
FROM changed
WHERE change = 'broken'
