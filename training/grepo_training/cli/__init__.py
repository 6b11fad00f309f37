"""`grepo-train` and `grepo-eval`."""
