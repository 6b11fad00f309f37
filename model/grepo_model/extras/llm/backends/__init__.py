"""The ways to reach an LLM."""
