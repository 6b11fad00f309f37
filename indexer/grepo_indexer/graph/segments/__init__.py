"""Parsed files as long arrays, and how a snapshot is put together from them."""
