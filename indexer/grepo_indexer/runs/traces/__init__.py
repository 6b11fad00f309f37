"""The file of traces: how it is written, and what a query may read of it."""
