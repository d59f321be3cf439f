SELECT *, NULL::STRUCT(before VARCHAR, marked VARCHAR, after VARCHAR) AS snippet FROM format_1.findings
