-- A key that two contents share if `diff` gives them the same change and cause for every pair of versions.
-- It is made of all that the query reads of a content, but for the texts that it only quotes.
WITH traits AS (
    SELECT content, hash(library, version, variant, status, cause, conclusive, probe_set, texts_passed) AS trait
    FROM content_results
    UNION ALL
    SELECT content, hash(library, runtime, variant, status, conclusive, probe_set, texts_passed)
    FROM stored.results
    WHERE variant = 'uncut'
    UNION ALL
    SELECT configured.content, hash('of the file', library, version, cause)
    FROM (SELECT DISTINCT content, sha256 FROM attachments WHERE kind = 'configured') AS configured
    JOIN content_results ON content_results.content = sha256
    UNION ALL
    SELECT DISTINCT content, hash(library, version, variant, other_library, other_version, other_variant, kind, rare, cause)
    FROM content_divergences
    UNION ALL
    SELECT content, hash(library, saved_by, read_by, status, same_ids, conclusive) FROM content_round_trips
    UNION ALL
    SELECT content, hash(cause, gravity) FROM stored.gravities
)
SELECT content, hash(sum(hash(trait))) AS likeness FROM traits GROUP BY content
