"""Code that the issue names, runs or implies."""
