"""Issue in, ranking out. Private: only the `grepo` package is public API.

PYTEST_DONT_REWRITE
"""
