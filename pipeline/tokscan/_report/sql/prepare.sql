CREATE SCHEMA report;

-- What `escaping.csv_text` does, for a million rows: keep a spreadsheet from reading a cell as a formula.
CREATE MACRO report.csv_text(text) AS
    if(regexp_matches(text, '^(?:[\t\r]|[\s\v\pZ\x{1c}-\x{1f}\x{85}]*[=+\-@])'), '''' || text, text);

-- Most queries read these, so they are worked out once.
CREATE TABLE report.subjects AS SELECT repo_id, path, downloads, content, source FROM subjects;
CREATE OR REPLACE VIEW subjects AS FROM report.subjects;
CREATE TABLE report.repo_groups AS FROM repo_groups;
CREATE OR REPLACE VIEW repo_groups AS FROM report.repo_groups;
CREATE TABLE report.pairs AS FROM stored.pairs;
CREATE OR REPLACE VIEW stored.pairs AS FROM report.pairs;
CREATE TABLE report.lineage AS FROM lineage;
CREATE OR REPLACE VIEW lineage AS FROM report.lineage;
CREATE TABLE report.content_problems AS FROM content_problems;
CREATE OR REPLACE VIEW content_problems AS FROM report.content_problems;
CREATE TABLE report.content_outcomes AS FROM content_outcomes;
CREATE OR REPLACE VIEW content_outcomes AS FROM report.content_outcomes;
