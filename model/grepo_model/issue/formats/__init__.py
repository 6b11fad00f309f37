"""The forms in which an issue arrives, brought to plain text."""
