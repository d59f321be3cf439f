"""What `make bench` measures. docs/performance.md has the method and the figures."""
