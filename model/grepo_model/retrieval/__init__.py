"""What a query can look up in the code, its history and its tests."""
