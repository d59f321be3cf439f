-- Format 1 did not record who closed a pull request. Until the Hub says otherwise, it was the owner.
SELECT *, NULL::VARCHAR AS closed_by, state = 'closed' AS refused
FROM format_1.pull_requests
