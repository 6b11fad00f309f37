"""The index's file, which is the record."""
