"""From evidence to an order, and to the chance of each result."""
