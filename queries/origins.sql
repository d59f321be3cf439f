-- Where did an inherited fault probably start?
--
-- One row for each cause that several repos of one vocabulary family share. The likely origin is the one of them
-- that most of the others name as their base model (`named_by`), or else the most downloaded. It is a guess.
-- Needing a newer release is no fault.
--
-- $cause (optional): Only this cause.

WITH faults AS MATERIALIZED (
    SELECT DISTINCT content, vocabulary, cause, hash(vocabulary, cause) AS fault
    FROM content_problems
    SEMI JOIN (SELECT content, cause FROM content_findings WHERE severity <> 'note') USING (content, cause)
    JOIN contents USING (content)
    WHERE vocabulary IS NOT NULL AND ($cause IS NULL OR cause = $cause)
), carriers AS MATERIALIZED (
    SELECT DISTINCT fault, repo_id, downloads, base_model FROM files JOIN faults ON content = sha256
), parents AS (
    SELECT fault, base_model AS repo_id, count(*) AS named_by
    FROM carriers
    WHERE base_model <> repo_id
    GROUP BY fault, base_model
), shared AS (
    SELECT
        fault, count(*) AS repos, sum(downloads)::BIGINT AS downloads,
        min((-coalesce(named_by, 0), -downloads, repo_id)) AS origin
    FROM carriers LEFT JOIN parents USING (fault, repo_id)
    GROUP BY fault
    HAVING repos > 1
)
SELECT cause, origin[3] AS likely_origin, -origin[1] AS named_by, repos, downloads, vocabulary
FROM shared JOIN (SELECT DISTINCT fault, vocabulary, cause FROM faults) USING (fault)
ORDER BY repos DESC, downloads DESC, cause, vocabulary
