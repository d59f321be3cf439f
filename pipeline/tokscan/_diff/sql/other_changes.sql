SELECT
    (SELECT count(DISTINCT repo_id) FROM changed WHERE change = 'fixed') AS fixed,
    (SELECT count(DISTINCT repo_id) FROM untested) AS untested
