"""The repositories that are kept warm and current."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from grepo.mcp.boundary import Boundary
from grepo.mcp.progress import LISTING
from grepo.operations.replies import Status
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository

if TYPE_CHECKING:
    from grepo.engine import Engine

MOST_WARM = 4


class Workspace:
    """Threads may share one. The engine is imported late, so that no handshake waits for it."""

    def __init__(self, folders: Sequence[str], model: Path | None = None) -> None:
        self._model = model
        self.boundary = Boundary(folders)
        self._engines: dict[Repository, Engine] = {}  # The least recently used comes first.
        self._lock = threading.Lock()
        self._is_closed = False

    def engine(self, repo: str | None) -> Engine:
        from grepo.engine import Engine

        repository = self.boundary.find(repo)
        with self._lock:
            self.check_open()
            warm = self._engines.pop(repository, None)
            engine = warm or Engine(repository, model=self._model, watch=True)
            self._engines[repository] = engine
            coldest = [self._engines.pop(key) for key in list(self._engines)[:-MOST_WARM]]
        for cold in coldest:  # Outside the lock, because closing waits for a running call.
            cold.close()
        return engine

    def status(self, repository: Repository) -> tuple[Status, tuple[str, int, int] | None]:
        """With the stage of any indexing under way, which it neither starts nor waits for."""
        from grepo.engine import Engine

        with self._lock:
            warm = self._engines.get(repository)
        if warm is None:
            with closing(Engine(repository, model=self._model)) as cold:
                return cold.status(), None
        status = warm.status()
        return status, warm.stage or (None if status.state == "current" else LISTING)

    def check_open(self) -> None:
        """A long call asks as it goes, since `close` waits for it."""
        if self._is_closed:
            raise GrepoError("the server is stopping: ask again once it has been restarted")

    def close(self) -> None:
        self._is_closed = True
        with self._lock:
            while self._engines:
                self._engines.popitem()[1].close()
