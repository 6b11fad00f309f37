"""What tests and commands really ran. Traces cost the user time, and are kept apart from the index."""
