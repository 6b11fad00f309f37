"""Words that the issue shares with the code."""
