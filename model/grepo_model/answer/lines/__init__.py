"""Which lines of a result to read."""
