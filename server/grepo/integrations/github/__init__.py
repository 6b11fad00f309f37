"""Issues that are given as a link."""
