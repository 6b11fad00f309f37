"""Suspects, as an editor shows them."""
