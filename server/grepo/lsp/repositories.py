"""The few repositories that are kept warm and current."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from grepo.lsp.served import Served, Tell

_MOST_WARM = 4


class Repositories:
    """For the event loop only."""

    def __init__(self, tell: Tell, model: Path | None) -> None:
        self._tell, self._model = tell, model
        self._served: dict[Path, Served] = {}  # The least recently used comes first.
        self._closing: set[asyncio.Future[None]] = set()

    def __contains__(self, root: Path) -> bool:
        return root in self._served

    def open(self, root: Path) -> Served:
        warm = self._served.pop(root, None)
        served = self._served[root] = warm or Served(root, self._tell, self._model)
        for cold in list(self._served)[:-_MOST_WARM]:
            self._drop(cold)
        return served

    def keep_only(self, is_kept: Callable[[Path], bool]) -> None:
        for root in [root for root in self._served if not is_kept(root)]:
            self._drop(root)

    def close(self) -> list[asyncio.Future[None]]:
        self.keep_only(lambda root: False)
        return list(self._closing)

    def _drop(self, root: Path) -> None:
        closing = self._served.pop(root).close()
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)
