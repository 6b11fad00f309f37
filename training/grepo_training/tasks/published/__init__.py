"""Tasks from tables that others have published."""
