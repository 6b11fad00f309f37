"""What tests and commands really ran. Traces cost the user time, so the index holds none."""
