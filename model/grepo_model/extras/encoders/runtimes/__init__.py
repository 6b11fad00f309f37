"""What runs each format of weights."""
