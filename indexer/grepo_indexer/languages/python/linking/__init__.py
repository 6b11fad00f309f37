"""What Python's names mean, with nothing run."""
