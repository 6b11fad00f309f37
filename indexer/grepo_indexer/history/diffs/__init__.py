"""What a commit, or any edit, did to definitions."""
