"""The user's own encoder, LLM and GPU. The default needs none."""
