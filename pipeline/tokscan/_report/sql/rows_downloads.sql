-- The repos' downloads in their order, as runs of a count and how many repos have it.
SELECT json_array(downloads, count(*)) FROM query_table($repos) GROUP BY downloads ORDER BY downloads DESC
