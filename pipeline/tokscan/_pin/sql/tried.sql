-- The versions of $library that have been given a selected folder.
SELECT DISTINCT version
FROM content_results
WHERE library = $library AND content IN (SELECT content FROM attachments WHERE kind = 'transformers')
