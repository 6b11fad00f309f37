"""Python source in, a `ParsedFile` out."""
