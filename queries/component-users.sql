-- Who uses a component or an option?
--
-- One row for each file that does, with where in the file.
--
-- $type (optional): A component type, such as Metaspace.
-- $slot (optional): A slot, such as pre_tokenizer.
-- $option (optional): An option, such as byte_fallback. Without `value`, it must be set and not false.
-- $value (optional): The value of that option, such as true or first.

WITH used AS (
    SELECT content, list_sort(list(pointer)) AS pointers
    FROM content_components
    WHERE ($type IS NULL OR lower(type) = lower($type))
        AND ($slot IS NULL OR slot = $slot)
        AND CASE
            WHEN $option IS NULL THEN true
            WHEN $value IS NULL THEN (options ->> $option::VARCHAR) <> 'false'
            ELSE (options ->> $option::VARCHAR) = $value
        END
    GROUP BY content
)
SELECT repo_id, path, downloads, pointers
FROM files JOIN used ON content = sha256
ORDER BY downloads DESC, repo_id, path
