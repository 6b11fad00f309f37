"""Work that must not hold up the event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

_T = TypeVar("_T")


def in_thread(action: Callable[[], _T]) -> asyncio.Future[_T]:
    """On a thread of its own: in a pool, quick work could wait behind a first index."""
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="grepo-lsp", daemon=True).start()
    return asyncio.wrap_future(outcome)
