"""The few repositories that are kept warm: the calls to each engine, and the state of its index."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from grepo.lsp.protocol import Stage, as_failure, describe_stage, in_thread
from grepo_indexer.progress import Progress

if TYPE_CHECKING:
    from grepo.engine import Engine

_MOST_WARM = 4
State = Literal["idle", "indexing", "ready", "error"]
Tell = Callable[[Path, State, str], None]

_CALLS_AT_ONCE = 2  # A call that was cancelled on the network must not hold up the next.
_REPORT_SECONDS = 0.25
# Time for a search to replace the marks, which cancels the lookups for the old ones.
_LULL_SECONDS = 0.1
_T = TypeVar("_T")
Action = Callable[["Engine", Progress], _T]


class Repositories:
    """For the event loop only."""

    def __init__(self, tell: Tell, model: Path | None) -> None:
        self._tell, self._model = tell, model
        self._warm: dict[Path, OpenRepository] = {}  # The least recently used comes first.
        self._closing: set[asyncio.Future[None]] = set()

    def __contains__(self, root: Path) -> bool:
        return root in self._warm

    def open(self, root: Path) -> OpenRepository:
        warm = self._warm.pop(root, None)
        repository = self._warm[root] = warm or OpenRepository(root, self._tell, self._model)
        for cold in list(self._warm)[:-_MOST_WARM]:
            self._drop(cold)
        return repository

    def keep_only(self, is_kept: Callable[[Path], bool]) -> None:
        for root in [root for root in self._warm if not is_kept(root)]:
            self._drop(root)

    def close(self) -> list[asyncio.Future[None]]:
        self.keep_only(lambda root: False)
        return list(self._closing)

    def _drop(self, root: Path) -> None:
        closing = self._warm.pop(root).close()
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)


class _Cancelled(Exception):
    """Stops a call at its next step."""


class _GaveWay(Exception):
    """Stops a lookup at its next step."""


class OpenRepository:
    """One repository. It is indexed from now on, and `tell` hears how that goes."""

    def __init__(self, root: Path, tell: Tell, model: Path | None = None) -> None:
        self._root, self._tell, self._model = root, tell, model
        self._engine: Engine | None = None
        self._opening = threading.Lock()
        self._closed = False
        self._calls = asyncio.Semaphore(_CALLS_AT_ONCE)
        self._searches = 0
        self._is_free = asyncio.Event()  # Of searches.
        self._is_free.set()
        self._lull: asyncio.TimerHandle | None = None
        self._lookup = asyncio.Lock()
        self._state: tuple[State, str] = ("idle", "")
        self._following = asyncio.create_task(self._follow())

    async def search(self, action: Action[_T], report: Callable[[Stage], object]) -> _T:
        """`action` runs on a thread, and `report` a few times a second on the event loop."""
        self._searches += 1
        self._is_free.clear()
        if self._lull is not None:
            self._lull.cancel()
        try:
            return await self._call(action, report)
        finally:
            self._searches -= 1
            if not self._searches:
                self._lull = asyncio.get_running_loop().call_later(_LULL_SECONDS, self._is_free.set)

    async def look_up(self, action: Action[_T]) -> _T:
        """It gives way to a search, and starts again after that."""

        def politely(engine: Engine, progress: Progress) -> _T:
            def step(name: str, done: int, total: int) -> None:
                if self._searches:
                    raise _GaveWay
                progress(name, done, total)

            return action(engine, step)

        async with self._lookup:
            while True:
                await self._is_free.wait()
                with suppress(_GaveWay):
                    return await self._call(politely, lambda stage: None)

    def retry(self) -> None:
        if self._state[0] == "error" and not self._closed:
            self._following = asyncio.create_task(self._follow())

    def close(self) -> asyncio.Future[None]:
        self._closed = True
        self._following.cancel()
        if self._state[0] == "indexing":
            self._enter("idle", "The next search goes on with the index")
        return in_thread(self._close)

    async def _call(self, action: Action[_T], report: Callable[[Stage], object]) -> _T:
        stage: Stage | None = None
        is_wanted = True

        def progress(name: str, done: int, total: int) -> None:
            nonlocal stage
            if self._closed or not is_wanted:
                raise _Cancelled
            stage = name, done, total

        def finish(call: asyncio.Future[_T]) -> None:
            self._calls.release()
            call.exception()  # Or asyncio would log that of a call that nobody waits for.

        await self._calls.acquire()
        call = in_thread(lambda: action(self._open(), progress))
        call.add_done_callback(finish)
        try:
            while not (await asyncio.wait([call], timeout=_REPORT_SECONDS))[0]:
                if self._closed:  # A command that is running reports no steps to stop at.
                    break
                if stage is not None:
                    report(stage)
            if self._closed:  # Its folder has left the workspace.
                raise _Cancelled
            return call.result()
        except _Cancelled:
            raise asyncio.CancelledError from None
        finally:
            is_wanted = False

    def _open(self) -> Engine:
        with self._opening:
            if self._closed:
                raise _Cancelled
            if self._engine is None:
                from grepo.engine import Engine

                self._engine = Engine(self._root, model=self._model, watch=True)
            return self._engine

    def _close(self) -> None:
        with self._opening:
            if self._engine is not None:
                self._engine.close()

    async def _follow(self) -> None:
        self._enter("indexing", "Listing the files")
        try:
            await self._call(lambda engine, progress: engine.prepare(progress), self._show)
        except Exception as error:
            self._enter("error", as_failure(error).message)
            return
        while self._engine is not None:  # A checkout sets it to work again.
            if not self._show(self._engine.stage):
                self._enter("ready", "Ready to search")
            await asyncio.sleep(2 * _REPORT_SECONDS)

    def _show(self, stage: Stage | None) -> bool:
        if message := stage and describe_stage(stage):
            self._enter("indexing", message)
        return bool(message)

    def _enter(self, state: State, message: str) -> None:
        if self._state != (state, message):
            self._state = state, message
            self._tell(self._root, state, message)
