"""Which options a server's model takes. No list of models says so, so its refusals teach it."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Self

_THINKING_TOKENS = 8000


@dataclass(frozen=True, slots=True)
class Dialect:
    # Ollama knows only `max_tokens`, and OpenAI's reasoning models only the other.
    limit: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    effort: Literal["none", "low"] | None = "none"
    zeroed: tuple[str, ...] = ("temperature", "seed")

    def options(self, tokens: int) -> dict[str, object]:
        options: dict[str, object] = dict.fromkeys(self.zeroed, 0)
        if self.limit:
            options[self.limit] = tokens + _THINKING_TOKENS * (self.limit != "max_tokens")
        if self.effort:
            options["reasoning_effort"] = self.effort
        return options

    def after_refusal(self, said: str) -> Self | None:
        """What to try next, if anything."""
        words = set(re.findall(r"\w+", said))
        if self.limit == "max_tokens" and "max_completion_tokens" in words:
            return replace(self, limit="max_completion_tokens")
        if words.intersection(self.zeroed):
            return replace(self, zeroed=tuple(name for name in self.zeroed if name not in words))
        if self.effort == "none" and "low" in words:  # Among the values that it lists.
            return replace(self, effort="low")
        # Not every server names this option when it refuses it.
        return replace(self, effort=None) if self.effort else None

    def after_thinking(self) -> Self | None:
        """With no limit but the time: vLLM refuses one that its context cannot hold."""
        return replace(self, limit=None) if self.limit == "max_tokens" else None
