"""Reading an issue, and rewriting it into a query. Nothing here looks at a repository."""
