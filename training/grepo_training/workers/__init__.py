"""Running tasks in many processes."""
