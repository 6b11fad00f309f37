"""Remembers the answers to questions that ask each other, even in circles."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

_DEEPEST = 50  # A question costs up to a dozen of Python's 1,000 frames.
_T = TypeVar("_T")


class _TooDeepError(Exception):
    pass


class Memo:
    """An answer never depends on what was asked before."""

    def __init__(self) -> None:
        # Each answer, and how many questions deep it goes.
        self._settled: dict[Hashable, tuple[Any, int]] = {}
        # An answer that met a cycle depends on where the asking began, and lasts only that long.
        self._passing: dict[Hashable, Any] = {}
        self._heights: list[int] = []  # So far, of each question that is being answered.
        self._cycles = 0

    def answer(self, key: Hashable, find: Callable[[], _T], unknown: _T) -> _T:
        """What `find` gives; or `unknown`, if it asks for itself or goes too deep."""
        if self._heights:
            return self._answer(key, find, unknown)
        try:
            return self._answer(key, find, unknown)
        except _TooDeepError:
            return unknown
        finally:
            self._passing.clear()
            self._heights.clear()

    def _answer(self, key: Hashable, find: Callable[[], _T], unknown: _T) -> _T:
        found: _T
        if key in self._passing:
            self._cycles += 1
            found = self._passing[key]
            return found
        found, height = self._settled.get(key, (unknown, 0))
        if len(self._heights) + max(height, 1) > _DEEPEST:
            raise _TooDeepError
        if not height:
            cycles = self._cycles
            self._passing[key] = unknown
            self._heights.append(1)
            found = self._passing[key] = find()
            height = self._heights.pop()
            if self._cycles == cycles:
                self._settled[key] = self._passing.pop(key), height
        if self._heights:
            self._heights[-1] = max(self._heights[-1], height + 1)
        return found
