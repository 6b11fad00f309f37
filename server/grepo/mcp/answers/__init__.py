"""What each tool replies, within its budget of tokens."""
