"""What a user may choose, and where it is read from."""
