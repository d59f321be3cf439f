-- Leaves out every repo that is not known to be public, and the text of files that only gated repos hold.

ALTER VIEW stored.repos RENAME TO all_repos;
CREATE VIEW stored.repos AS FROM stored.all_repos WHERE private IS FALSE AND source <> 'local';

-- That a base is gone or renamed is public, since an open card names it.
ALTER VIEW stored.known_repos RENAME TO all_known_repos;
CREATE VIEW stored.known_repos AS
FROM stored.all_known_repos WHERE (private IS FALSE OR status = 'missing') AND source <> 'local';

ALTER VIEW stored.trend RENAME TO all_trend;
CREATE VIEW stored.trend AS FROM stored.all_trend WHERE public;

CREATE TABLE stored.closed AS
SELECT replace(content, 'gguf:', '') AS stored_as
-- A comparison quotes both of its sides.
FROM (SELECT content, gated FROM subjects UNION ALL SELECT content, gated FROM stored.pairs)
WHERE content IS NOT NULL
GROUP BY stored_as
HAVING bool_and(gated IS NOT FALSE);

CREATE MACRO stored.withheld(owner, text) AS if(owner IN (FROM stored.closed), NULL, text);
-- The later parts of an unexplained cause are words of the error, and an error can quote the file.
CREATE MACRO stored.plain_cause(owner, cause) AS
    if(owner IN (FROM stored.closed) AND cause NOT LIKE 'output-differs.%', split_part(cause, '.', 1), cause);

ALTER VIEW stored.results RENAME TO all_results;
CREATE VIEW stored.results AS
SELECT * REPLACE (
    stored.withheld(content, error) AS error, stored.withheld(content, text) AS text,
    stored.withheld(content, details) AS details, stored.plain_cause(content, cause) AS cause
)
FROM stored.all_results;

ALTER VIEW stored.findings RENAME TO all_findings;
CREATE VIEW stored.findings AS
SELECT * REPLACE (
    stored.withheld(content, pointer) AS pointer, stored.withheld(content, message) AS message,
    stored.withheld(content, remedy) AS remedy, stored.plain_cause(content, cause) AS cause,
    stored.withheld(content, snippet) AS snippet
)
FROM stored.all_findings;

ALTER VIEW stored.divergences RENAME TO all_divergences;
CREATE VIEW stored.divergences AS
SELECT * REPLACE (
    stored.withheld(content, text) AS text, stored.withheld(content, output) AS output,
    stored.withheld(content, other_output) AS other_output, stored.plain_cause(content, cause) AS cause,
    stored.withheld(content, tokens) AS tokens, stored.withheld(content, other_tokens) AS other_tokens
)
FROM stored.all_divergences;

ALTER VIEW stored.kinships RENAME TO all_kinships;
CREATE VIEW stored.kinships AS SELECT * REPLACE (stored.withheld(content, detail) AS detail) FROM stored.all_kinships;

ALTER VIEW stored.round_trips RENAME TO all_round_trips;
CREATE VIEW stored.round_trips AS
SELECT * REPLACE (stored.withheld(content, error) AS error, stored.withheld(content, text) AS text)
FROM stored.all_round_trips;

-- A file may call a component anything, so a type is shown only if an open file has it too.
CREATE TABLE stored.open_types AS
SELECT DISTINCT type FROM stored.components SEMI JOIN (FROM subjects WHERE NOT gated) USING (content);

ALTER VIEW stored.components RENAME TO all_components;
CREATE VIEW stored.components AS
SELECT * REPLACE (
    stored.withheld(content, options) AS options,
    if(type IS NULL OR type IN (FROM stored.open_types), type, '(withheld)') AS type
)
FROM stored.all_components;
