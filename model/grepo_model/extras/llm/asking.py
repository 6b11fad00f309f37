"""Putting questions about one issue to the LLM, within one allowance of time."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any, TypeVar

from grepo_indexer.errors import GrepoError
from grepo_model.extras.gguf_file import find_gguf
from grepo_model.extras.llm.backends.backend import Backend, CutOff, Unanswered, Unreachable, late
from grepo_model.extras.llm.backends.endpoint import Endpoint
from grepo_model.extras.llm.backends.local import load_local
from grepo_model.extras.llm.cache import AnswerCache
from grepo_model.extras.llm.fitting import fitted
from grepo_model.extras.llm.prompts import EXTRACTOR, SYSTEM, Question
from grepo_model.settings.values import Settings

_T = TypeVar("_T")
# For the longest question with its answer, the chat template and the report's numbering. It is
# the same for all, so that each cuts the report alike.
_RESERVED_TOKENS = 520
_SAMPLE_REPORT = ("read_config fails on an empty file",)


def load_backend(settings: Settings) -> Backend:
    return Endpoint(settings) if settings.llm_url else load_local(settings)


def check_llm(settings: Settings, *, download: bool) -> None:
    """Asks it a real question, past the cache."""
    if not settings.llm_url:
        find_gguf(str(settings.llm), "LLM", download=download)
    try:
        answer = Asker(settings, Path(), settings.llm_timeout).complete(EXTRACTOR, _SAMPLE_REPORT)
    except CutOff:  # It works, and may be briefer on another issue.
        return
    except Unanswered as error:
        raise GrepoError(f"the LLM {error}") from error
    if "{" not in answer:
        raise GrepoError("the LLM does not answer in JSON: choose another model or server")


class Asker:
    def __init__(self, settings: Settings, folder: Path, seconds: float) -> None:
        self._backend, self._folder, self._seconds = load_backend(settings), folder, seconds
        self._context = settings.llm_context
        self._trouble: Unreachable | None = None

    def ask(
        self,
        question: Question,
        read: Callable[[dict[str, Any]], _T | None],
        report: Sequence[str],
        functions: Sequence[str] = (),
    ) -> _T:
        """What `read` makes of the answer. It gives None for nonsense, which is `Unanswered`."""
        backend = self._backend
        asked = [backend.identity, self._context, SYSTEM, astuple(question), report, functions]
        cache = AnswerCache(self._folder, asked)
        stored = cache.read()
        answer = self.complete(question, report, functions) if stored is None else stored
        found = None
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            # A server that ignores the schema may wrap the object in a code fence.
            found = read(json.loads(answer[answer.index("{") : answer.rindex("}") + 1]))
        if stored is None and (found is not None or backend.repeats_itself):
            cache.write(answer)
        if found is None:
            raise Unanswered("gave no usable answer (a larger model may)")
        return found

    def complete(
        self, question: Question, report: Sequence[str], functions: Sequence[str] = ()
    ) -> str:
        """Its answer as it comes, with no cache."""
        if self._trouble or self._seconds <= 0:
            raise self._trouble or late()
        backend = self._backend
        backend.load()  # This is not timed.
        room = backend.context() - _RESERVED_TOKENS
        start = time.monotonic()
        try:
            parts = [self._fitted(report, room // 3 if functions else room)]
            if functions:
                numbers = _numbered("Functions", [""] * len(functions), numbers=True)
                used = backend.count("\n".join(parts[0]) + numbers)
                parts.append(self._fitted(functions, room - used))
            prompt = _numbered("Report", parts[0], numbers=not functions)
            prompt += _numbered("Functions", parts[1], numbers=True) if functions else ""
            until = start + self._seconds
            return backend.complete(
                SYSTEM, prompt + question.text, question.schema, question.tokens, until
            )
        except Unreachable as error:
            self._trouble = error
            raise
        finally:
            self._seconds -= time.monotonic() - start

    def _fitted(self, texts: Sequence[str], tokens: int) -> list[str]:
        plain = [text.encode(errors="replace").decode() for text in texts]
        return fitted(plain, tokens, self._backend.count)


def _numbered(heading: str, texts: Sequence[str], *, numbers: bool) -> str:
    lines = (f"[{n}] {text}" if numbers else text for n, text in enumerate(texts, 1))
    return "\n".join((f"{heading}:", *lines, "\n"))
