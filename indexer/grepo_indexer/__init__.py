"""Git and files in, graph snapshots out. Private: only the `grepo` package is public API."""
