"""What every way of reaching an LLM offers."""

from typing import Any, Protocol

Schema = dict[str, Any]


class Unanswered(Exception):
    """The ranking goes on without this answer. The message says why, after "the LLM"."""


class Unreachable(Unanswered):
    """Asking again would only take as long."""


def late() -> Unreachable:
    return Unreachable("ran out of time (raise llm-timeout)")


class Backend(Protocol):
    identity: str  # What its answers are cached under.
    repeats_itself: bool  # Whether a useless answer would come again.

    def count(self, text: str) -> int:
        """Its tokens, or more."""

    def context(self) -> int:
        """The tokens that prompt and answer may have together."""

    def complete(self, system: str, prompt: str, schema: Schema, tokens: int, until: float) -> str:
        """JSON of at most `tokens`, by the time `until` of `time.monotonic`."""
