"""Evidence for where a fix belongs. A signal owns its feature columns and words its reasons."""
