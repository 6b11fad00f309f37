"""The statements of a test or a script, and what each has to do with the one that failed."""

from __future__ import annotations

import ast
import linecache
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ..detail import Call, Step

SETUP, CHECKED, EARLIER, FEEDING, FAILING = range(5)
_CHECKS = re.compile(r"assert|check|verify|expect|raises|warns", re.IGNORECASE)


class Statement(NamedTuple):
    """Of a compound one, the header. Names have one dot at most: `reader`, `self.reader`."""

    first: int
    last: int
    end: int  # With the body of a `with`.
    reads: frozenset[str]
    binds: frozenset[str]
    is_check: bool


class Source:
    def __init__(self, file: str) -> None:
        self.lines = linecache.getlines(file)
        self._nodes: dict[int, ast.stmt] = {}
        self._imported: set[str] = set()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self._add(ast.parse("".join(self.lines)))
        except (SyntaxError, ValueError, RecursionError):
            pass

    def at(self, line: int) -> Statement:
        node = self._nodes.get(line)
        if node is None:
            return Statement(line, line, line, frozenset(), frozenset(), is_check=False)
        parts = [part for child in _header(node) for part in ast.walk(child)]
        called = [part.func for part in parts if isinstance(part, ast.Call)]
        names: dict[bool, set[str]] = {False: set(), True: set()}
        for part in parts:
            if isinstance(part, (ast.Name, ast.Attribute)) and part not in called:
                names[isinstance(part.ctx, ast.Store)].update(self._variable(part))
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names[True].add(node.name)
        elif isinstance(node, ast.AugAssign):
            names[False] |= names[True]
        words = " ".join(getattr(it, "attr", None) or getattr(it, "id", "") for it in called)
        is_check = isinstance(node, ast.Assert) or bool(_CHECKS.search(words))
        last = _last_line(node)
        end = node.end_lineno or last if isinstance(node, (ast.With, ast.AsyncWith)) else last
        reads, binds = frozenset(names[False]), frozenset(names[True])
        return Statement(node.lineno, last, end, reads, binds, is_check)

    def text(self, first: int, last: int) -> str:
        return "".join(self.lines[first - 1 : last])

    def _variable(self, node: ast.Name | ast.Attribute) -> Iterator[str]:
        if isinstance(node, ast.Name):
            if node.id != "self" and node.id not in self._imported:
                yield node.id
        elif isinstance(node.value, ast.Name) and node.value.id not in self._imported:
            yield f"{node.value.id}.{node.attr}"

    def _add(self, node: ast.AST) -> None:
        if isinstance(node, ast.stmt):
            self._nodes.update(dict.fromkeys(range(node.lineno, _last_line(node) + 1), node))
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            self._imported.update((it.asname or it.name).partition(".")[0] for it in node.names)
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            for child in getattr(node, block, ()):
                self._add(child)


source_of = lru_cache(16)(Source)


def _header(node: ast.stmt) -> list[ast.AST]:
    return [it for it in ast.iter_child_nodes(node) if isinstance(it, (ast.expr, ast.withitem))]


def _last_line(node: ast.stmt) -> int:
    if body := getattr(node, "body", None):
        return max(node.lineno, int(body[0].lineno) - 1)
    return node.end_lineno or node.lineno


def sort_steps(
    steps: list[Step], drivers: list[tuple[Call, int]]
) -> tuple[list[int], list[Statement]]:
    """The stage of each step; and the outermost driver's statements that led to the failure.

    `drivers` are those that failed, each with its line, from the outermost inwards.
    """
    stages = [SETUP if drivers else FAILING] * len(steps)
    led: list[Statement] = []
    for driver, line in drivers:  # An inner one has the last word on its own steps.
        source = source_of(driver.function.code.co_filename)
        at = lru_cache(None)(source.at)
        failed = current = at(line)
        stage, wanted, chosen = FAILING, set(failed.reads), {failed}
        for number in reversed(range(len(steps))):
            if (own := _line_in(steps[number], driver)) is None:
                continue
            is_failing = stage == FAILING and failed.first <= own <= failed.end
            if is_failing:
                wanted |= at(own).reads
            elif (statement := at(own)) != current:
                current, stage = statement, _stage_of(statement, wanted)
                if stage == FEEDING:
                    wanted = wanted - statement.binds | statement.reads
                    chosen.add(statement)
            stages[number] = stage
        led = led or sorted(chosen, key=lambda statement: statement.first)
    return stages, led


def _stage_of(statement: Statement, wanted: set[str]) -> int:
    if statement.binds & wanted:
        return FEEDING
    if statement.is_check:
        return CHECKED
    may_change = not any("." not in name for name in statement.binds)
    return FEEDING if may_change and statement.reads & wanted else EARLIER


def _line_in(step: Step, driver: Call) -> int | None:
    call, line = step.driver, step.line
    while call and call is not driver:
        line, call = call.at, call.parent
    return line if call else None
