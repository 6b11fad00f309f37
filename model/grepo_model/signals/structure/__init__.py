"""What the code is like, and what lies near the best suspects so far."""
