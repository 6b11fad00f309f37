"""What anchors and similarity find, with no network."""
