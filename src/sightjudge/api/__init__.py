"""`score`, `compare` and `rank` for Python callers."""
