"""What a test ran, and what each call had to do with a failure."""
