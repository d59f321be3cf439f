SELECT count(*) AS lacking
FROM stored.contents
WHERE kind = 'file' AND len(trips) = 0 AND content IN (SELECT sha256 FROM files)
