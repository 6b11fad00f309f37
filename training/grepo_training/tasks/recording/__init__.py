"""Failing runs to learn from and to measure with: real fixes replayed, and planted faults."""
