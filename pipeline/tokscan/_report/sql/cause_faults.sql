-- Whose fault each cause is. A note is nobody's: the file only needs a newer release.
SELECT
    cause, library,
    if(bool_and(severity = 'note'), NULL, if(min(fault) = max(fault), min(fault), 'mixed')) AS fault
FROM content_findings SEMI JOIN repo_groups USING (content)
GROUP BY cause, library
