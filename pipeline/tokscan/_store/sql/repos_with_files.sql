-- What a --where condition sees first: each file with its repo's columns, and each repo that has no file.
SELECT
    repos.* REPLACE (coalesce(files.status, repos.status) AS status),
    path, sha256, size, verdict, works_on, tested_on, fails_on, vocabulary, vocabulary_size
FROM repos LEFT JOIN files USING (repo_id)
