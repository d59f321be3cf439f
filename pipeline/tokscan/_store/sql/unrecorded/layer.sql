-- The repos in which no scan looked for this kind of unit, and which have files that would make one.
SELECT count(*) AS lacking
FROM (SELECT *, [entry.path ILIKE '%.gguf' FOR entry IN files || others] AS are_gguf FROM stored.repos)
WHERE NOT list_contains(layers, $kind) AND CASE $kind
    WHEN 'gguf' THEN list_contains(are_gguf, true)
    WHEN 'configured' THEN len(files) > 0
    ELSE list_contains(are_gguf, false)
END
