"""One run of a user's command: what failed, what passed, and what each of those executed."""
