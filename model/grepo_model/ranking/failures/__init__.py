"""Ranking for failures: each by itself, from its run or its log, and then in groups."""
