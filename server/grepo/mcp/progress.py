"""The engine's progress as notifications, and the client's cancellation as an exception."""

import math
import time
from collections.abc import Callable, Coroutine

import anyio.from_thread

LISTING = ("Listing files", 0, 0)  # What the engine does before it has anything to report.
_PAUSE_SECONDS = 0.5
_Send = Callable[[float, float | None, str], Coroutine[object, object, None]]


def describe(stage: str, done: int, total: int) -> str:
    return f"{stage}: {done:,} of {total:,}" if total else stage


class Reporter:
    """A `Progress` for one call, on the worker thread that runs it.

    The protocol wants a number that only rises. Each stage counts from zero, so its steps are
    added to those of the stages before it.
    """

    def __init__(self, send: _Send) -> None:
        self._send = send
        self._stage = ""
        self._start = 0  # Of that stage.
        self._reached = self._sent = -1
        self._sent_stages: set[str] = set()
        self._sent_at = -math.inf

    def __call__(self, stage: str, done: int, total: int) -> None:
        # Otherwise a first index would also keep the server alive after its client had gone.
        anyio.from_thread.check_cancelled()
        if stage != self._stage or self._start + done < self._reached:
            self._stage, self._start = stage, self._reached + 1
        self._reached = self._start + done
        is_due = stage not in self._sent_stages or time.monotonic() > self._sent_at + _PAUSE_SECONDS
        if is_due and self._reached > self._sent:
            end = self._start + total if total else None
            anyio.from_thread.run(self._send, self._reached, end, describe(stage, done, total))
            self._sent, self._sent_at = self._reached, time.monotonic()
            self._sent_stages.add(stage)
