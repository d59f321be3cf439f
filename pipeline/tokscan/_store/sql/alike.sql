-- Each distinct file, with one `example` of those that every version of the reference reader treats as it does.
WITH traits AS (
    SELECT examination, concat(verdict, ' ', random, ' ', interruption) AS trait FROM stored.contents
    UNION ALL
    SELECT examination, 'random ids' FROM stored.contents SEMI JOIN stored.random_ids USING (content)
    UNION ALL
    SELECT
        examination,
        concat_ws(' ', version, runtime, status, cause, conclusive, probe_set, if(status = 'ok', NULL, texts_passed))
    FROM stored.results
    WHERE library = reference_library()
    UNION ALL
    SELECT DISTINCT examination, [rule, severity, fault, versions::VARCHAR, cause, since, until]::VARCHAR
    FROM stored.findings
    WHERE library = reference_library()
    UNION ALL
    SELECT DISTINCT examination, concat_ws(' ', version, other_version, kind, cause)
    FROM stored.divergences
    WHERE library = reference_library() AND other_library = library AND everyday(rare, kind)
), keyed AS MATERIALIZED (
    SELECT content, key
    FROM (SELECT examination, sum(hash(trait)) AS key FROM traits GROUP BY examination)
    JOIN stored.contents USING (examination)
    WHERE kind = 'file'
)
SELECT content, example
FROM keyed JOIN (SELECT key, min(content) AS example FROM keyed GROUP BY key) USING (key)
