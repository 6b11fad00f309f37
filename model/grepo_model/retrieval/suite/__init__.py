"""A repository's tests, as a way from an issue to the code that they run."""
