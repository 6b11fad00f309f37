"""Notes only which functions run, and who calls them. It is far cheaper than following them."""

from __future__ import annotations

import sys
from _lsprof import Profiler
from types import CodeType, FrameType
from typing import Any

from .functions import Functions

_TOOL = 4  # One that Python sets aside for no kind of tool.


class Outline:
    """Since Python 3.12 each function reports once. Before, the profiler in C is the quickest."""

    def __init__(self, functions: Functions) -> None:
        self._functions = functions
        self._ran: dict[int, int] = {}  # With the count of its calls, as far as it is known.
        self._edges: set[tuple[int, int]] = set()
        self._profiler: Any = None
        self._monitoring: Any = None

    def start(self) -> None:
        monitoring = getattr(sys, "monitoring", None)
        if monitoring and monitoring.get_tool(_TOOL) is None:
            self._monitoring = monitoring
            monitoring.use_tool_id(_TOOL, "grepo")
            monitoring.register_callback(_TOOL, monitoring.events.PY_START, self._started)
            monitoring.set_events(_TOOL, monitoring.events.PY_START)
            monitoring.restart_events()
        elif not monitoring and self._profiler is None and sys.getprofile() is None:
            self._profiler = Profiler()
            self._profiler.enable(builtins=False)

    def stop(self) -> None:
        if monitoring := self._monitoring:
            self._monitoring = None
            monitoring.set_events(_TOOL, 0)
            monitoring.free_tool_id(_TOOL)
        if profiler := self._profiler:
            self._profiler = None
            profiler.disable()
            self._add_profile(profiler.getstats())

    def take(self) -> tuple[dict[int, int], set[tuple[int, int]]]:
        self.stop()
        ran, edges, self._ran, self._edges = self._ran, self._edges, {}, set()
        return ran.copy(), edges.copy()  # Another thread may be about to add to them.

    def _started(self, code: CodeType, offset: int) -> Any:
        self.note(sys._getframe(1))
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
