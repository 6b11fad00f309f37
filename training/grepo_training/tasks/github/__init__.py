"""Tasks from merged pull requests on GitHub."""
