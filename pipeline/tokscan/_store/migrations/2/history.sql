SELECT *, []::VARCHAR[] AS differs_on, []::VARCHAR[] AS previous_differs_on FROM format_1.history
