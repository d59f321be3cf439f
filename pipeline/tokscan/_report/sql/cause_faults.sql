-- Whose fault each cause is. A note is nobody's: the file only needs a newer release.
-- One finding can be the cause for several readers, as in a GGUF header, so its own `library` is not matched.
SELECT
    cause, problem.library,
    if(bool_and(severity = 'note'), NULL, if(min(fault) = max(fault), min(fault), 'mixed')) AS fault
FROM content_problems AS problem
SEMI JOIN repo_groups USING (content)
JOIN content_findings USING (content, cause)
GROUP BY cause, problem.library
