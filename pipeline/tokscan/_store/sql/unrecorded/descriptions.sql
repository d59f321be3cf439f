-- Every repo has a time of creation, so one without was listed before tokscan asked for it, or by a mirror.
SELECT count(*) AS lacking
FROM repos
WHERE created_at IS NULL AND last_modified IS NOT NULL AND status <> 'missing'
