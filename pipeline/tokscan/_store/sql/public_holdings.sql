-- What the public repos hold, for `keep_public.sql`. Only the repos are narrowed when this runs.

-- That a base is gone is public, since an open card names it. So is its new name, if that is of a public repo.
CREATE TABLE shown.lost_bases AS
WITH public AS NOT MATERIALIZED (
    FROM stored.all_known_repos WHERE shown.is_public(private, source)
)
SELECT
    repo_id, status, false AS gated, [] AS files, [] AS others, [] AS attachments,
    (SELECT moved.repo_id FROM public AS moved WHERE moved.repo_id = lost.renamed_to) AS renamed_to
FROM stored.all_known_repos AS lost
WHERE status = 'missing' AND repo_id IN (SELECT base_model FROM public);

CREATE TABLE shown.held_blobs AS
SELECT content_id, bool_or(gated IS FALSE) AS is_open
FROM (SELECT gated, unnest([entry.content_id FOR entry IN files || others]) AS content_id FROM stored.known_repos)
GROUP BY content_id;

CREATE TABLE shown.held AS
WITH holdings AS (
    SELECT sha256 AS content, is_open FROM stored.blobs JOIN shown.held_blobs USING (content_id)
    UNION ALL
    SELECT unnest([item.content FOR item IN attachments]), gated IS FALSE FROM stored.known_repos
    UNION ALL
    -- A comparison quotes both of its sides, and is gated if either is.
    SELECT content, gated IS FALSE FROM stored.pairs
    UNION ALL
    -- The repo may have been private or gated while it held these.
    SELECT previous_sha256, false
    FROM (FROM stored.history WHERE previous_sha256 NOTNULL) SEMI JOIN stored.repos USING (repo_id)
    UNION ALL
    SELECT previous.content, false
    FROM (FROM stored.unit_history WHERE previous NOTNULL) SEMI JOIN stored.repos USING (repo_id)
)
SELECT examination, bool_or(is_open) AS is_open FROM stored.contents JOIN holdings USING (content) GROUP BY examination;

CREATE TABLE shown.open_types AS
SELECT DISTINCT type FROM stored.components JOIN shown.held USING (examination) WHERE is_open;
