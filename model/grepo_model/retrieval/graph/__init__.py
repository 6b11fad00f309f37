"""The edges among candidates."""
