"""The nodes of a snapshot, and the edges between them."""
