"""The scan: works out what the store lacks, and has Ray workers compute it."""
