"""What git knows of commits: their lines, messages, tags and branches."""
