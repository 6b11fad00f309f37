"""Knowing what changed in a working tree without looking at all of it."""
