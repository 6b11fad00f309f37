"""What the tests like the issue reach, and what they ran."""
