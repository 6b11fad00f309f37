"""Compiles a module so that each function reports its calls. No line number changes."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from inspect import CO_OPTIMIZED
from types import CodeType

# The names are in `builtins`. They are missing while Python shuts down, and in another process
# that a function is sent to, as by cloudpickle. An `atexit` callback has no frame above it. Any
# other exception must pass: a signal's handler may raise one here.
_PROLOGUE = """
try:
    if __grepo_id__(__grepo_frame__(1).f_code) not in __grepo_seen__[{symbol!r}]:
        __grepo_called__({symbol!r})
except (NameError, ValueError):
    pass
"""
_NUMBA = re.compile(rb"\b(?:import numba|from numba|njit)\b")  # It would refuse the prologue.
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


def add_prologues(tree: ast.Module, source: bytes, path: str) -> None:
    if not _NUMBA.search(source):
        _visit(tree, f"{path}\0", None)


def _visit(node: ast.AST, prefix: str, symbol: str | None) -> None:
    """`symbol` is that of the outermost function, to which all that is nested in it belongs."""
    if isinstance(node, ast.ClassDef):
        prefix += f"{node.name}."
    elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        symbol = symbol or prefix + node.name
        _add_prologue(node, symbol)
    for block in _BLOCKS:
        for child in getattr(node, block, ()):
            _visit(child, prefix, symbol)


def _add_prologue(function: ast.FunctionDef | ast.AsyncFunctionDef, symbol: str) -> None:
    start = 0 if ast.get_docstring(function, clean=False) is None else 1
    running = (s for s in function.body[start:] if not isinstance(s, (ast.Global, ast.Nonlocal)))
    first = next(running, function.body[-1])
    # It takes the line that would have run first, so debuggers and coverage see no new one.
    line = (getattr(first, "decorator_list", None) or [first])[0].lineno
    (prologue,) = ast.parse(_PROLOGUE.format(symbol=symbol)).body
    where = ast.Pass(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    for node in ast.walk(prologue):
        ast.copy_location(node, where)
    function.body.insert(start, prologue)


def symbols_of(code: CodeType, prefix: str, symbol: str = "") -> Iterator[tuple[CodeType, str]]:
    """The code in a module's functions, lambdas and comprehensions included, and whose it is."""
    for inner in code.co_consts:
        if not isinstance(inner, CodeType):
            continue
        if symbol or (inner.co_flags & CO_OPTIMIZED and inner.co_name[0] != "<"):
            owner = symbol or prefix + inner.co_name
            yield inner, owner
            yield from symbols_of(inner, prefix, owner)
        else:  # A class; or, as in `def first[T]()`, a scope that has no name of its own.
            name = "" if inner.co_name[0] == "<" else f"{inner.co_name}."
            yield from symbols_of(inner, prefix + name)
