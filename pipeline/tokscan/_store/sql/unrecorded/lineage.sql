SELECT count(*) AS lacking FROM lineage WHERE cause IN ('pending', 'base-not-scanned')
