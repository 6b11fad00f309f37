"""What every way of reaching an LLM offers."""

from typing import Any, Protocol

Schema = dict[str, Any]


class Unanswered(Exception):
    """The ranking goes on without this answer. The message says why, after "the LLM"."""


class Unreachable(Unanswered):
    """Asking again would only take as long."""


class Refused(Unreachable):
    """A server's error, with its HTTP status and all that it said."""

    def __init__(self, why: str, status: int, said: str) -> None:
        super().__init__(why)
        self.status, self.said = status, said


class CutOff(Unanswered):
    def __init__(self) -> None:
        super().__init__("was cut off before its answer ended (a larger model may be briefer)")


def late() -> Unreachable:
    return Unreachable("ran out of time (raise llm-timeout)")


class Backend(Protocol):
    identity: str  # What its answers are cached under.
    repeats_itself: bool  # Whether a useless answer would come again.

    def load(self) -> None:
        """Does what is slow only the first time."""

    def count(self, text: str) -> int:
        """Its tokens, or more."""

    def context(self) -> int:
        """The tokens that prompt and answer may have together."""

    def complete(self, system: str, prompt: str, schema: Schema, tokens: int, until: float) -> str:
        """A whole answer of about `tokens` at most, by the time `until` of `time.monotonic`."""
