"""Tasks, labels, training and evaluation. Private: only the `grepo` package is public API.

PYTEST_DONT_REWRITE
"""
