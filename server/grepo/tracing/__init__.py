"""`grepo trace`: the runner, and in `standalone/` the recorder that it starts."""
