"""What the engine does besides ranking."""
