"""Model files: what one holds, what it reads, and which is in use."""
