"""A suspect's tests and commits. Finding them searches all files, so no hover waits for long."""

import asyncio
import logging
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from grepo.lsp.workspace.documents import Documents, buffer_texts
from grepo.lsp.workspace.repositories import Repositories
from grepo.operations.inspecting.recent_commits import (
    RecentCommit,
    commits_of_definition,
    commits_of_file,
)
from grepo.operations.replies import Place
from grepo_indexer.errors import InputError
from grepo_indexer.languages import language_of
from grepo_indexer.progress import Progress

if TYPE_CHECKING:
    from grepo.engine import Engine

_log = logging.getLogger(__name__)

FEW = 5
_FRESH_SECONDS = 30.0
_HOVER_SECONDS = 1.0

Symbol = tuple[Path, str, str]  # A repository's root, a path in it, and a qualified name.


@dataclass(frozen=True, slots=True)
class Description:
    tests: tuple[Place, ...] = ()
    commits: tuple[RecentCommit, ...] = ()

    def to_reply(self) -> dict[str, object]:
        return {
            "tests": [
                {"path": t.path, "name": t.name, "start_line": t.start_line} for t in self.tests
            ],
            "commits": list(map(asdict, self.commits)),
        }


class Details:
    """What is known of the suspects of one search."""

    def __init__(self, repositories: Repositories, documents: Documents) -> None:
        self._repositories, self._documents = repositories, documents
        self._known: dict[Symbol, tuple[float, Description]] = {}
        self._reading: dict[Symbol, tuple[float, asyncio.Task[None]]] = {}
        self._prefetch: asyncio.Task[None] | None = None

    def prefetch(self, symbols: Iterable[Symbol]) -> None:
        async def one_by_one() -> None:  # So that a hover waits for one of them at most.
            for symbol in symbols:
                await self._refresh(symbol)

        self._prefetch = asyncio.create_task(one_by_one())

    def close(self) -> None:
        if self._prefetch is not None:
            self._prefetch.cancel()
        for _, task in self._reading.values():
            task.cancel()

    async def at_hand(self, symbol: Symbol) -> Description | None:
        """What is known, or becomes so in a moment."""
        if self._fresh(symbol) is None:
            reading = self._refresh(symbol)
            # If the engine has been busy for long, it is not about to answer.
            since = min(start for start, _ in self._reading.values())
            await asyncio.wait([reading], timeout=max(0, since + _HOVER_SECONDS - time.monotonic()))
        return self._known[symbol][1] if symbol in self._known else None

    async def read(self, symbol: Symbol, at: str | None = None) -> Description:
        """Only what the working tree gives is kept, since that is what hovers show."""
        root, path, name = symbol
        buffers = [] if at else self._documents.recent()

        def kept() -> Description | None:
            return None if at else self._fresh(symbol)

        def describe(engine: "Engine", progress: Progress) -> Description:
            if known := kept():  # Another has read it while this waited.
                return known
            if language_of(path):
                found = engine.inspect(f"{path}::{name}", at, progress, buffer_texts(buffers, root))
                commits = islice(commits_of_definition(engine.repository, found), FEW)
                known = Description(found.tests[:FEW], tuple(commits))
            else:
                known = Description((), tuple(commits_of_file(engine.repository, path, at, FEW)))
            if not at:
                self._known[symbol] = time.monotonic(), known
            return known

        try:
            return kept() or await self._repositories.open(root).look_up(describe)
        except InputError:  # It is gone.
            return Description()

    def _fresh(self, symbol: Symbol) -> Description | None:
        """One without commits never is: history may have been indexed since."""
        when, known = self._known.get(symbol, (0.0, Description()))
        return known if known.commits and time.monotonic() < when + _FRESH_SECONDS else None

    def _refresh(self, symbol: Symbol) -> asyncio.Task[None]:
        async def read() -> None:
            try:
                await self.read(symbol)
            except Exception as error:  # The hover still has the reasons.
                _log.warning("cannot read the tests and commits of %r: %r", symbol[2], error)
            self._known.setdefault(symbol, (0.0, Description()))

        if symbol not in self._reading:
            task = asyncio.create_task(read())
            task.add_done_callback(lambda _: self._reading.pop(symbol))
            self._reading[symbol] = time.monotonic(), task
        return self._reading[symbol][1]
