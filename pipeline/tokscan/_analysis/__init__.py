"""Pure functions of bytes and records: parsing, rules, divergences and verdicts."""
