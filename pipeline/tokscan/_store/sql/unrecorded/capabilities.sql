SELECT count(*) AS lacking FROM versions ANTI JOIN capabilities USING (library, version)
