"""Answers that take a look at every file, kept for the next process that asks the same."""

import hashlib
import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from grepo_indexer.storage.array_files import ArrayFile, write_arrays

Answer = dict[str, str]


class Remembered:
    """The last answer to one question."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._last: tuple[str, Answer] | None = None

    def answer(
        self, inputs: Iterable[str], find: Callable[[], tuple[Answer, bool]], *, keep: bool
    ) -> Answer:
        """`find` also says whether the `inputs` were all that counted. With `keep` it is stored."""
        key = hashlib.sha256("\0".join(inputs).encode(errors="surrogatepass")).hexdigest()
        if self._last is None or self._last[0] != key:
            try:
                found = json.loads(bytes(ArrayFile(self._path, key, mapped=False).buffers["json"]))
            except (OSError, ValueError):
                found, is_final = find()
                if not is_final:
                    return found
                if keep:
                    with suppress(OSError):
                        stored = memoryview(json.dumps(found).encode())
                        write_arrays(self._path, key, [("json", stored)])
            self._last = key, found
        return self._last[1]
