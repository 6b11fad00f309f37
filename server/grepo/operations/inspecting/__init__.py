"""From a name or a path to what is known of it."""
