"""What came before a snapshot, and what has changed since."""
