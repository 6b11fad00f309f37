"""Errors whose message is meant for the user: one line, with the cause and the remedy."""


class GrepoError(Exception):
    """Something failed that the caller's input did not cause. Commands exit with 1."""


class InputError(GrepoError):
    """The caller's input cannot be used. Commands exit with 2."""
