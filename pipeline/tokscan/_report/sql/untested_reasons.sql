SELECT reason, count(DISTINCT repo_id) AS repos FROM report.untested GROUP BY reason ORDER BY repos DESC, reason
