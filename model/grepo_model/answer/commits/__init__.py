"""The commits that may have brought the bug in."""
