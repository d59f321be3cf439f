"""Scripts that run inside a runtime: standard library and the release only, on Python 3.8 and later."""
