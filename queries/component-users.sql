-- Who uses a component or an option?
--
-- One row for each file that does, with where in the file. Of added tokens with the same flags, that is the first.
--
-- $type (optional): A component type, such as Metaspace, or AddedToken.
-- $slot (optional): A slot, such as pre_tokenizer, or added_tokens.
-- $option (optional): An option, such as byte_fallback or lstrip. Without `value`, it must be set and not false.
-- $value (optional): The value of that option, such as true or first.

WITH used AS (
    SELECT content, list_sort(list(pointer)) AS pointers
    FROM stored.components_asked($type, $slot, $option, $value)
    WHERE is_meant
    GROUP BY content
)
SELECT repo_id, path, downloads, pointers
FROM files JOIN used ON content = sha256
ORDER BY downloads DESC, repo_id, path
