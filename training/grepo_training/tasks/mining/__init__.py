"""Tasks from git history alone."""
