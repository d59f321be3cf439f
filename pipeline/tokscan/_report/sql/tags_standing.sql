-- What the lists show of each subject, and filter by. Of the tags with one `slot`, a repo keeps the first by `gravity`,
-- as the queries `verdicts` and `compatibility` have it.
WITH ranks AS (
    SELECT verdict, row_number() OVER () AS gravity FROM query_table($verdicts)
), judged AS MATERIALIZED (
    SELECT subject, own.kind, status, if(own.kind IS NULL, 'none', coalesce(verdict, 'untested')) AS verdict
    FROM query_table($subjects) AS own LEFT JOIN contents USING (content)
    WHERE own.kind IS NULL OR own.kind = 'file'
), outcomes AS (
    SELECT subject, runtime.number AS runtime, coalesce(outcome, 'untested') AS outcome
    FROM query_table($subjects) AS own
    JOIN (SELECT *, unnest(kinds) AS kind FROM query_table($runtimes)) AS runtime USING (kind)
    LEFT JOIN content_outcomes USING (content, library, version)
), problems AS (
    SELECT content, cause, library, effect, unnest(if(len(versions) = 0, [NULL], versions)) AS version FROM content_problems
)
SELECT subject, ['verdict', verdict] AS tag, -1 AS slot, gravity FROM judged LEFT JOIN ranks USING (verdict)
UNION ALL
SELECT subject, ['reason', if(status = 'scanned', 'inconclusive', status)], -2, 0 FROM judged WHERE verdict IN ('untested', 'none')
UNION ALL
SELECT subject, ['kind', kind], NULL, 0 FROM query_table($subjects) WHERE kind IS NOT NULL
UNION ALL
SELECT subject, ['outcome', runtime::VARCHAR, outcome], runtime, list_position(['fails', 'ignores', 'untested', 'works'], outcome)
FROM outcomes
UNION ALL
-- A repo with a tokenizer.json is a case for the other readers of that file. This counts only if they were given nothing.
SELECT subject, ['not given', number::VARCHAR], number, NULL
FROM judged, query_table($runtimes)
WHERE kind = 'file' AND 'file' NOT IN kinds AND kinds <> ['gguf']
UNION ALL
SELECT subject, ['problem', cause, library, effect, version], NULL, 0 FROM query_table($subjects) JOIN problems USING (content)
