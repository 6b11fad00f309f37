"""A ranking as the user gets it."""
