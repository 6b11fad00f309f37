"""Keeping an index up to date while nobody waits for it."""
