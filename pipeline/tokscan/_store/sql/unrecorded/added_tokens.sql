SELECT count(*) AS lacking
FROM contents
WHERE added_tokens = $state AND content IN (SELECT sha256 FROM files)
