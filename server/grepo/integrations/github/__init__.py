"""Issues from GitHub: one by its link, or all that are open."""
