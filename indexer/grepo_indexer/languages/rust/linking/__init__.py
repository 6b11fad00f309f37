"""From Cargo's packages, through modules and types, to the edges of Rust's nodes."""
