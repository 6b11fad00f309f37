"""What is particular to a programming language. Each is a folder."""
