"""From tasks to a model file."""
