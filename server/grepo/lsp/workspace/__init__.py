"""The client's folders and files."""
