-- The most usual values of an $option, if no component or added token has the $value that was asked for.
WITH asked AS MATERIALIZED (
    SELECT options ->> $option::VARCHAR AS value, is_meant FROM stored.components_asked($type, $slot, $option, $value)
    WHERE ($type::VARCHAR IS NULL OR lower(type) = lower($type::VARCHAR)) AND slot = coalesce($slot::VARCHAR, slot)
)
SELECT left(value, 40) AS value
FROM asked
WHERE value IS NOT NULL AND NOT EXISTS (FROM asked WHERE is_meant)
GROUP BY ALL
ORDER BY count(*) DESC, value
LIMIT 5
