"""From a Rust file to its definitions, and to what they bind and use."""
