"""Notes only which functions run, and who calls them. It is far cheaper than following them."""

from __future__ import annotations

import sys
from _lsprof import Profiler
from types import CodeType, FrameType
from typing import Any

from .functions import Functions

_TOOL = 4  # One that Python sets aside for no kind of tool.
_MOST_REPORTS = 5_000  # They take about as long as having every function report anew.


class Outline:
    """Since Python 3.12 functions report until they are silenced. Before, a profiler in C does.

    Monitoring is left on between tests: each change to it makes Python rewrite all code that runs.
    """

    def __init__(self, functions: Functions) -> None:
        self._functions, self._known = functions, functions.known
        self._ran: dict[int, int] = {}  # With the count of its calls, as far as it is known.
        self._edges: set[tuple[int, int]] = set()
        self._profiler: Any = None
        self._monitoring: Any = None
        self._is_on, self._reports = False, 0

    def start(self, with_callers: bool) -> None:
        """Without them the profiler takes a quarter less."""
        monitoring = getattr(sys, "monitoring", None)
        self._is_on = True
        if self._monitoring:
            if self._reports > _MOST_REPORTS:  # So some of the project's have been silenced.
                self._monitoring.restart_events()
            self._reports = 0
        elif monitoring and monitoring.get_tool(_TOOL) is None:
            self._monitoring = monitoring
            monitoring.use_tool_id(_TOOL, "grepo")
            monitoring.register_callback(_TOOL, monitoring.events.PY_START, self._started)
            monitoring.set_events(_TOOL, monitoring.events.PY_START)
            monitoring.restart_events()
        elif not monitoring and self._profiler is None and sys.getprofile() is None:
            self._profiler = Profiler()
            self._profiler.enable(subcalls=with_callers, builtins=False)

    def stop(self) -> None:
        self._is_on = False
        if profiler := self._profiler:
            self._profiler = None
            profiler.disable()
            self._add_profile(profiler.getstats())

    def close(self) -> None:
        if monitoring := self._monitoring:
            self._monitoring = None
            monitoring.set_events(_TOOL, 0)
            monitoring.free_tool_id(_TOOL)

    def take(self) -> tuple[dict[int, int], set[tuple[int, int]]]:
        self.stop()
        ran, edges, self._ran, self._edges = self._ran, self._edges, {}, set()
        return ran.copy(), edges.copy()  # Another thread may be about to add to them.

    def _started(self, code: CodeType, offset: int) -> Any:
        if function := self._known.get(id(code)) or self._functions.of(code):
            if self._is_on and function.number not in self._ran:
                self.note(sys._getframe(1))
            self._reports += 1
            if self._reports <= _MOST_REPORTS:
                return None
        return sys.monitoring.DISABLE  # type: ignore[attr-defined]

    def note(self, frame: FrameType) -> None:
        """For other threads than the one that started it, which the profiler does not see."""
        function = self._functions.of(frame.f_code)
        if function and function.number not in self._ran:
            self._ran[function.number] = 1
            above, caller = frame.f_back, None
            while above and not (caller := self._functions.of(above.f_code)):
                above = above.f_back
            if caller:
                self._edges.add((caller.number, function.number))

    def _add_profile(self, entries: list[Any]) -> None:
        of = self._functions.of
        for entry in entries:
            if function := of(entry.code):
                self._ran[function.number] = self._ran.get(function.number, 0) + entry.callcount
                callees = filter(None, (of(called.code) for called in entry.calls or ()))
                self._edges.update((function.number, callee.number) for callee in callees)
