"""Git and files in, graph snapshots out. Private: only the `grepo` package is public API.

PYTEST_DONT_REWRITE: our wheel has a pytest plugin, and so pytest would rewrite all its packages.
"""
