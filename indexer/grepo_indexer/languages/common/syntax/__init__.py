"""From a tree-sitter grammar and its queries to definitions and their uses."""
