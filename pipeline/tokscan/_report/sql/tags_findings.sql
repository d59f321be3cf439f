WITH tagged AS (
    SELECT content, ['finding', rule, severity, fault] AS tag FROM content_findings
    UNION
    SELECT content, ['rare']
    FROM content_divergences SEMI JOIN versions USING (library, version)
    WHERE rare AND kind <> 'offsets'
)
SELECT subject, tag, NULL::INTEGER AS slot, 0 AS gravity FROM query_table($subjects) JOIN tagged USING (content)
