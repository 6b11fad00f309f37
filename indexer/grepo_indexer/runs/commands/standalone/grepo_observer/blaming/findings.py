"""What a test or a script did, as the plain records that `commands/journals.py` reads."""

from __future__ import annotations

import linecache
from collections.abc import Iterable, Iterator
from textwrap import dedent
from types import FrameType
from typing import Any, NamedTuple

from ..detail import Call, Step, Tracer, call_of
from ..functions import Functions
from ..values import attributes, name_of
from .blame import Blame
from .statements import FAILING, FEEDING, Statement, sort_steps, source_of

Stack = list[tuple[FrameType, int]]  # Each frame with its line, from the outermost inwards.
_MOST_FRAMES, _MOST_CAUSES = 60, 3
_LONGEST_MESSAGE = 3000


class Ending(NamedTuple):
    """How a test or a script ended. One that ran to its end has no stack."""

    error: BaseException | None = None
    stacks: tuple[Stack, ...] = ()  # The failure's own comes last.
    compared: tuple[Any, Any, int] | None = None  # The latest failed comparison, and its time.

    @staticmethod
    def of(error: BaseException, compared: tuple[Any, Any, int] | None = None) -> Ending:
        chain = [error]
        while len(chain) <= _MOST_CAUSES:
            cause = chain[0].__cause__
            if (cause := chain[0].__context__ if cause is None else cause) is None:
                break
            chain.insert(0, cause)
        return Ending(error, tuple(list(_frames(link)) for link in chain), compared)


def coverage(tracer: Tracer, steps: Iterable[Step]) -> dict[int, tuple[int, set[int], set[str]]]:
    """Each function's count of calls, its arcs, and the names of the types that it returned."""
    ran: dict[int, tuple[int, set[int], set[str]]] = {}
    for step in steps:
        for number, tally in list(step.ran.items()):
            calls, arcs, types = ran.get(number) or (0, set(), set())
            arcs |= tally.arcs
            types.update(map(tracer.keys.type_names.__getitem__, list(tally.types)))
            ran[number] = calls + tally.calls, arcs, types
    return ran


def failure(tracer: Tracer, ending: Ending, is_whole: bool) -> dict[str, Any]:
    """Unless the tracer followed it to the end, nothing is known of its order and values."""
    stack = ending.stacks[-1] if ending.stacks else []
    time = tracer.raised_at.get(id(ending.error), tracer.spent + 1)
    steps = [step for step in tracer.steps if step.start <= time]
    failed = [(call, line) for frame, line in stack if (call := call_of(frame))]
    failed = [(call, line) for call, line in failed if call.tracer is tracer]
    if not stack:
        steps, failed = _until_last_work(tracer, steps)
    for call, line in failed:
        call.line = line
    stages, led = sort_steps(steps, [(call, line) for call, line in failed if call.drives])
    late = [step for step, stage in zip(steps, stages) if stage >= FEEDING]
    message = _message(ending.error)
    found = {
        "error": "" if ending.error is None else name_of(type(ending.error)),
        "message": message,
        "stacks": [_described(tracer.functions, frames) for frames in ending.stacks],
        "source": _source(failed, led),
        "stages": [
            coverage(tracer, (step for step, its in zip(steps, stages) if its == stage))
            for stage in range(FAILING + 1)
        ],
        "links": {
            "calls": {edge for step in steps for edge in step.edges.copy()},
            "calls_late": {edge for step in late for edge in step.edges.copy()},
        },
        "marks": {"entered": dict.fromkeys(tracer.entered, 0)},
    }
    if is_whole:
        calls = sorted((it for it in tracer.calls.copy() if 0 < it.end < time), key=_end)
        blame = Blame(calls, [call for call, _ in failed], set(map(id, late)))
        blame.by_order()
        blame.by_results()
        began = next((it.start for it, stage in zip(steps, stages) if stage == FAILING), 0)
        if compared := _compared(ending, began):
            constants = (frame.f_code.co_consts for frame, _ in stack)
            blame.by_comparison(*compared, {id(value) for some in constants for value in some})
        else:
            blame.by_variables(_variables(tracer.functions, stack))
            blame.by_message(message)
        found["marks"] = {**found["marks"], **blame.marks}  # type: ignore[dict-item]
        found["links"] = {**found["links"], **blame.links}  # type: ignore[dict-item]
    return found


def _end(call: Call) -> int:
    return call.end


def _frames(error: BaseException) -> Iterator[tuple[FrameType, int]]:
    link = error.__traceback__
    while link:
        frame, line, link = link.tb_frame, link.tb_lineno or 0, link.tb_next
        # Recursion may run out in the tracer, as it enters a function.
        is_ours = link and _is_ours(link.tb_frame)
        if is_ours and line == frame.f_code.co_firstlineno:
            return
        yield frame, line


def _until_last_work(
    tracer: Tracer, steps: list[Step]
) -> tuple[list[Step], list[tuple[Call, int]]]:
    """A script that ends well is taken to fail in its last statement that ran the project."""
    ours = {it.number for it in list(tracer.functions.known.values()) if not it.is_driver}
    for count in range(len(steps), 0, -1):
        step = steps[count - 1]
        if step.driver and not ours.isdisjoint(step.ran):
            drivers: list[tuple[Call, int]] = [(step.driver, step.line)]
            while parent := drivers[0][0].parent:
                drivers.insert(0, (parent, drivers[0][0].at))
            return steps[:count], drivers
    return steps, []


def _message(error: BaseException | None) -> str:
    """`str` would call the `__repr__` of its arguments."""
    arguments = () if error is None else BaseException.__dict__["args"].__get__(error)
    return " ".join(text for text in arguments if type(text) is str)[:_LONGEST_MESSAGE]


def _described(functions: Functions, stack: Stack) -> list[tuple[str, int, str, str, int]]:
    """From the first frame that is no library's: file, line, name, code, and function or -1."""
    frames: list[tuple[str, int, str, str, int]] = []
    for frame, line in stack:
        code, function = frame.f_code, functions.of(frame.f_code)
        if (function or frames) and not _is_ours(frame):
            text = linecache.getline(code.co_filename, line).strip()
            path = functions.path(code.co_filename) or code.co_filename
            frames.append((path, line, code.co_name, text, function.number if function else -1))
    return frames[: _MOST_FRAMES // 3] + frames[_MOST_FRAMES // 3 :][-2 * _MOST_FRAMES // 3 :]


def _source(failed: list[tuple[Call, int]], led: list[Statement]) -> str:
    drivers = [call for call, _ in failed if call.drives]
    if not drivers:
        return ""
    source = source_of(drivers[0].function.code.co_filename)
    return "".join(dedent(source.text(statement.first, statement.end)) for statement in led)


def _compared(ending: Ending, began: int) -> tuple[Any, Any] | None:
    """By pytest's `assert`, or by the innermost function like `assertEqual`."""
    if not issubclass(type(ending.error), AssertionError):
        return None
    if ending.compared and ending.compared[2] >= began:
        return ending.compared[:2]
    for frame, _ in reversed(ending.stacks[-1]):
        code = frame.f_code
        if code.co_name.lstrip("_").startswith("assert"):
            names = [name for name in code.co_varnames[: code.co_argcount] if name != "self"]
            values = [frame.f_locals.get(name) for name in names if name != "msg"]
            if values:
                return values[0], values[1] if len(values) > 1 else ...
    return None


def _variables(functions: Functions, stack: Stack) -> Iterator[Any]:
    """Those that the innermost statement of the project, or of its test, reads."""
    for frame, line in reversed(stack):
        if functions.of(frame.f_code):
            variables = frame.f_locals
            for name in sorted(source_of(frame.f_code.co_filename).at(line).reads):
                owner, _, attribute = name.partition(".")
                if owner in variables and not attribute:
                    yield variables[owner]
                elif attribute in (own := attributes(variables.get(owner))):
                    yield own[attribute]
            return


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__package__") in (__package__, __name__.rsplit(".", 2)[0])
