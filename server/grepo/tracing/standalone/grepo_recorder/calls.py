"""Who called whom. This runs inside tests, so it uses nothing that a test might have mocked."""

from __future__ import annotations

import builtins
from collections import defaultdict
from sys import _getframe
from types import CodeType, FrameType

from .prologue import symbols_of

TEST_CODE, UNKNOWN = "test", "unknown"  # Callers that are no function of the project.
Call = tuple[str, str]


class Calls:
    """A function is its symbol: the path, a zero byte and the qualified name."""

    def __init__(self, test_files: set[str]) -> None:
        self.test_files = test_files
        self._calls: set[Call] = set()
        # By function, the ids of the code that has called it: the prologue reports only others.
        self._seen: defaultdict[str, set[int]] = defaultdict(set)
        self._symbols: dict[int, str] = {}  # By the id of a code object.
        self._kept: list[CodeType] = []  # So that no other object gets such an id.

    def install(self) -> None:
        vars(builtins).update(
            __grepo_id__=id,
            __grepo_frame__=_getframe,
            __grepo_seen__=self._seen,
            __grepo_called__=self._called,
        )

    def register(self, module: CodeType, path: str) -> None:
        self._kept.append(module)
        self._symbols.update((id(code), symbol) for code, symbol in symbols_of(module, f"{path}\0"))

    def take(self) -> set[Call]:
        """The calls on all threads since this was last asked."""
        calls, self._calls = self._calls, set()
        self._seen.clear()
        return calls.copy()  # Another thread may be about to add to it.

    def _called(self, callee: str) -> None:
        """The caller is the nearest frame of the project, whatever library lies between."""
        direct = _getframe(2)
        frame: FrameType | None = direct
        while frame is not None:
            code = frame.f_code
            caller = self._symbols.get(id(code))
            if caller is None and frame.f_globals.get("__file__") in self.test_files:
                self._kept.append(code)
                caller = self._symbols[id(code)] = TEST_CODE
            if caller is not None:
                if frame is direct:  # A library's code may call again on behalf of another.
                    self._seen[callee].add(id(code))
                self._calls.add((caller, callee))
                return
            frame = frame.f_back
        self._calls.add((UNKNOWN, callee))
