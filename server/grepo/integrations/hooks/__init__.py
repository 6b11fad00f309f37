"""Git hooks that index in the background."""
