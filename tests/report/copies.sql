-- $count more repos, each with the files of a scanned public one. The first few get the most copies.
WITH originals AS (
    SELECT *, row_number() OVER (ORDER BY downloads DESC, repo_id) - 1 AS place, count(*) OVER () AS places
    FROM stored.repos
    WHERE source = 'hub' AND NOT private
)
SELECT originals.* EXCLUDE (seq, place, places) REPLACE (
    'user' || n % 700 || '/' || split_part(repo_id, '/', -1) || '-copy-' || n AS repo_id,
    floor(1e6 / pow(n + 1, 1.9))::BIGINT AS downloads
)
FROM range($count) AS numbers(n)
JOIN originals ON place = floor(places * pow(n * 37 % 101 / 101, 2))
