"""Whether the fix is in what was searched at all."""
