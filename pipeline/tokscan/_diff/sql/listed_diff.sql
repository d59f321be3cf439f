-- `line_numbers` holds the line of the user's file that each sample came from.
CREATE VIEW listed AS
SELECT
    compared.* EXCLUDE (samples), change AS section,
    len(samples) AS changed_lines,
    round(len(samples) / len(getvariable('line_numbers')), 6) AS changed_share,
    list_select(getvariable('line_numbers'), samples[:1000]) AS lines
FROM compared
