"""Training the network that ranks from a run."""
