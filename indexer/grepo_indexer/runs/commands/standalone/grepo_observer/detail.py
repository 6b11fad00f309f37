"""Follows calls, lines and returned values, until its allowance of events is spent.

This runs inside tests, so it uses nothing that a test might have mocked.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from opcode import opmap
from sys import gettrace, settrace
from types import FrameType
from typing import Any

from .functions import Function, Functions
from .values import Key, Keys

ARC = 20  # A step from line 3 to line 5 is `3 << ARC | 5`. Line 0 is outside the function.
_MOST_REPEATS = 200  # Of one function in one statement. Further calls are only counted.
_MOST_CALLS = 200_000
_CALL_COST, _STATEMENT_COST = 12, 20  # In events, of which a line or a library's call is one.
_IMPORT = "_find_and_load"
# A runner words a failure with these, and so calls the project's `__repr__`.
_APART = frozenset([_IMPORT, "_saferepr", "_call_reprcompare", "safe_repr", "pformat"])
_ENDS_WELL = frozenset(opmap[name] for name in opmap if name.startswith(("RETURN_", "YIELD_")))
_ENDS_A_LOOP = frozenset(map(id, (StopIteration, StopAsyncIteration, GeneratorExit)))

Trace = Callable[[FrameType, str, Any], Any]


class Tally:
    """What one function did in one statement."""

    __slots__ = ("arcs", "calls", "types")

    def __init__(self) -> None:
        self.calls = 0
        self.arcs: set[int] = set()
        self.types: set[int] = set()  # The ids of those that it returned.


class Step:
    """The time that a driver spent on one line, once."""

    __slots__ = ("driver", "edges", "line", "ran", "start")

    def __init__(self, driver: Call | None, line: int, start: int) -> None:
        self.driver, self.line, self.start = driver, line, start
        self.ran: dict[int, Tally] = {}
        self.edges: set[tuple[int, int]] = set()


class Call:
    """It never refers to its frame, whose variables must be freed as usual."""

    __slots__ = (
        *("tracer", "function", "parent", "at", "start", "end", "line", "step", "tally", "drives"),
        *("value", "parts", "given", "held", "is_echo", "has_thrown", "is_thrower"),
    )

    def __init__(self, tracer: Tracer, function: Function, parent: Call | None, tally: Tally):
        self.tracer, self.function, self.parent, self.tally = tracer, function, parent, tally
        self.at: int = parent.line if parent else 0  # The parent's line.
        self.step = tracer.step
        self.start = tracer.spent
        self.end = 0
        self.line: int = 0
        self.drives = self.has_thrown = self.is_thrower = False
        self.is_echo = False  # Whether it returned one of its arguments.
        self.value: Key | None = None  # None until it returns, and if it raises.
        self.parts: tuple[Key, ...] = ()  # The first items of that value; or what it initialized.
        self.given: list[Any] = []  # Strings and numbers among its arguments,
        self.held: list[Any] = []  # and among its other variables.

    def follow(self, frame: FrameType, event: str, arg: Any) -> None:
        tracer = self.tracer
        tracer.spent += 1
        if event == "line":
            line = frame.f_lineno or 0
            self.tally.arcs.add(self.line << ARC | line)
            self.line = line
            if self.drives:
                tracer.next_step(self, line)
            if tracer.spent > tracer.allowance:
                tracer.give_up()
        elif event == "return":
            self.end = tracer.spent
            if not self.has_thrown or frame.f_code.co_code[frame.f_lasti] in _ENDS_WELL:
                self.tally.arcs.add(self.line << ARC)
                tracer.keys.describe(self, frame, arg)
            if self.drives:
                parent = self.parent if self.parent and self.parent.drives else None
                tracer.next_step(parent, self.at)
        elif event == "exception" and id(arg[0]) not in _ENDS_A_LOOP:
            self.has_thrown = True
            below = arg[2] and arg[2].tb_next
            while below and not below.tb_frame.f_trace:
                below = below.tb_next
            if not below:  # It does not come from another function of the project.
                self.is_thrower = True
                tracer.raised_at[id(arg[1])] = tracer.spent


class Tracer:
    """For one test, or for all that runs outside tests. `spent` is also its clock."""

    def __init__(
        self,
        functions: Functions,
        allowance: int,
        on_first_call: Callable[[int], None],
        on_spent: Callable[[], None],
    ) -> None:
        self.functions, self.allowance = functions, allowance
        self._paths, self._known = functions.paths, functions.known
        self._on_first_call, self._on_spent = on_first_call, on_spent
        self.keys = Keys()
        self.spent = 0
        self.step = Step(None, 0, 0)
        self.steps = [self.step]
        self.calls: deque[Call] = deque(maxlen=_MOST_CALLS)
        self.entered: dict[int, None] = {}  # In order.
        self.imported: set[int] = set()  # The functions that ran only for an import's sake.
        self.raised_at: dict[int, int] = {}  # By the id of an exception.

    def enter(self, frame: FrameType, event: str, arg: Any) -> Trace | None:
        self.spent += 1
        if self.spent > self.allowance:
            self.give_up()
            return None
        code = frame.f_code
        if self._paths.get(code.co_filename) == "" and code.co_name != "<module>":
            return self._set_apart(frame) if code.co_name in _APART else None
        function = self._known.get(id(code)) or self.functions.of_frame(frame)
        if function is None:
            return self._set_apart(frame) if code.co_name in _APART else None
        tally = self.step.ran.get(function.number) or self._first_in_step(function)
        tally.calls += 1
        if tally.calls > _MOST_REPEATS:
            return None
        self.spent += _CALL_COST
        above, caller = frame.f_back, None
        while above and not (caller := self._known.get(id(above.f_code))):
            above = above.f_back
        parent = call_of(above) if above else None
        call = Call(self, function, parent, tally)
        if function.is_driver:
            is_test = code.co_name.startswith("test")  # The project may be its own runner.
            is_free = caller is None or (parent.drives if parent else caller.is_driver)
            is_inner = code.co_name.startswith("<") and code.co_name != "<module>"
            call.drives = is_test or (is_free and not is_inner)
        if caller:
            self.step.edges.add((caller.number, function.number))
        self.calls.append(call)
        return call.follow

    def next_step(self, driver: Call | None, line: int) -> None:
        self.spent += _STATEMENT_COST
        self.step = Step(driver, line, self.spent)
        self.steps.append(self.step)

    def give_up(self) -> None:
        """Each thread comes here by itself."""
        settrace(None)
        self._on_spent()

    def _first_in_step(self, function: Function) -> Tally:
        if function.number not in self.entered:
            self.entered[function.number] = None
            self._on_first_call(function.number)
        tally = self.step.ran[function.number] = Tally()
        return tally

    def _set_apart(self, frame: FrameType) -> Trace:
        """Until the frame returns, nothing is followed."""
        before, paths = gettrace(), self._paths
        ran = self.imported if frame.f_code.co_name == _IMPORT else set()

        def note(frame: FrameType, event: str, arg: Any) -> None:
            code = frame.f_code
            if paths.get(code.co_filename) != "" and (function := self.functions.of(code)):
                ran.add(function.number)

        def wait(frame: FrameType, event: str, arg: Any) -> None:
            if event == "return" and gettrace() is note:
                settrace(before)

        frame.f_trace_lines = False
        settrace(note)
        return wait


def call_of(frame: FrameType) -> Call | None:
    call = getattr(frame.f_trace, "__self__", None)
    return call if type(call) is Call else None
