"""Git hooks, coding agents and GitHub."""
