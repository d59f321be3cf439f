-- The most downloaded files of each cause. The list is in that order already.
FROM report."cause-models"
WHERE rowid IN (SELECT unnest(min(rowid, $count::BIGINT)) FROM report."cause-models" GROUP BY cause, library)
ORDER BY rowid
