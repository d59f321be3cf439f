"""From a fault to a bug report: the release at which it began, and the least that shows it."""
