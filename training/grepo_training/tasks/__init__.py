"""Issues with their fixes, and their labels."""
