"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done, and the steps in all."""

HISTORY_STAGE = "Reading history"
EMBEDDING_STAGE = "Embedding"
_UNITS = {HISTORY_STAGE: "commits", EMBEDDING_STAGE: "functions"}


def unit_of(stage: str) -> str:
    """What its steps are."""
    return _UNITS.get(stage, "files")


def silent(stage: str, done: int, total: int) -> None:
    """Reports nothing."""
