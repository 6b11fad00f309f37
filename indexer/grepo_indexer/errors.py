"""Errors whose message is meant for the user: one line, with the cause and the remedy."""


class GrepoError(Exception):
    """Something failed that the caller's input did not cause. Commands exit with 1."""


class InputError(GrepoError):
    """The caller's input cannot be used. Commands exit with 2."""


class RepositoryChangedError(GrepoError):
    """An open folder belongs to another repository than before, as after `git init`."""


class IndexLostError(GrepoError):
    """The index was damaged, deleted or replaced during a call. Its next use opens the new one."""


class IndexBusyError(GrepoError):
    """Another process kept the index locked."""


class DiskFullError(GrepoError):
    """A write to the index failed. All earlier ones are kept."""


class BadRowError(Exception):
    """A row that SQLite accepts cannot be right. In a transaction, this sets the index aside."""
