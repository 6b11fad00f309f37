"""Which code is the project's, which drives it, and which is neither."""

from __future__ import annotations

import os
from collections.abc import Callable
from types import CodeType, FrameType, SimpleNamespace
from typing import Any

Place = tuple[str, int, str]  # A path, a first line and a name.


def _own_realpath() -> Callable[[str], str]:
    """From a copy of `os.path`. The usual one would call a test's mock of `abspath` or `lstat`."""
    loader: Any = os.path.__loader__
    copy: dict[str, Any] = {"__name__": os.path.__name__}
    exec(loader.get_code(os.path.__name__), copy)
    copy["os"] = SimpleNamespace(**vars(os))
    realpath: Callable[[str], str] = copy["realpath"]
    return realpath


class Function:
    """A driver is test code, or the script that was run. It is never a suspect."""

    __slots__ = ("code", "is_driver", "number")

    def __init__(self, number: int, code: CodeType, is_driver: bool) -> None:
        self.number, self.code, self.is_driver = number, code, is_driver


class Functions:
    def __init__(self, root: str, sources: list[str], tests: list[str]) -> None:
        self._root, self._realpath = os.path.join(root, ""), _own_realpath()
        self._sources, self._tests = set(sources), set(tests)
        # By the file name that code has: its path in the repository, or "" for a library's.
        self.paths: dict[str, str] = {}
        self.known: dict[int, Function] = {}  # By the id of the code, which each keeps taken.
        self.places: list[Place] = []

    def of_frame(self, frame: FrameType) -> Function | None:
        code = frame.f_code
        is_main = code.co_name == "<module>" and frame.f_globals.get("__name__") == "__main__"
        if is_main and frame.f_globals.get("__file__", "<string>") == code.co_filename:
            self.add_driver(code.co_filename)
            return self.known.get(id(code)) or self._add(code, is_driver=True)
        return self.of(code)

    def of(self, code: CodeType) -> Function | None:
        if function := self.known.get(id(code)):
            return function
        path = self.path(code.co_filename)
        return self._add(code, is_driver=path not in self._sources) if path else None

    def path(self, file: str) -> str:
        if file not in self.paths:
            real = "" if file.startswith("<") else self._realpath(file)
            path = real[len(self._root) :].replace("\\", "/") if real.startswith(self._root) else ""
            self.paths[file] = path if path in self._sources or path in self._tests else ""
        return self.paths[file]

    def add_driver(self, file: str) -> str:
        """It may lie outside the repository."""
        self.paths[file] = self.path(file) or file
        return self.paths[file]

    def _add(self, code: CodeType, is_driver: bool) -> Function:
        function = self.known[id(code)] = Function(len(self.places), code, is_driver)
        self.places.append((self.paths[code.co_filename], code.co_firstlineno, code.co_name))
        return function
