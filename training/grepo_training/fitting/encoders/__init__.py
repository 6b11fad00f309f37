"""Tuning the encoder of `--thorough` on the functions that the network puts first."""
