"""Small edits that are like real mistakes. Most real ones leave something out, and so do these."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from random import Random
from typing import NamedTuple

_SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.FloorDiv,
}
# `pass` and `if False` leave no line to run, and it could not be told whether a test met them.
_NOTHING, _NEVER, _ALWAYS = "_ = 0", "0 > 1", "1 > 0"
_WEIGHTS = {"guard": 4, "branch": 3, "condition": 3, "statement": 2, "handler": 3, "call": 2}

Edit = tuple[str, list[tuple[ast.stmt | ast.expr, str]]]  # Its kind, and each node's new text.


class Mutation(NamedTuple):
    first: int
    last: int
    text: str  # As many lines as it replaces.
    kind: str


def statements_in(tree: ast.AST) -> Iterator[tuple[ast.stmt, list[str]]]:
    """Those of functions, each with its function's variables."""
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            inside = list(ast.walk(function))
            names = {it.arg for it in inside if isinstance(it, ast.arg)} - {"self", "cls"}
            names |= {it.id for it in inside if isinstance(it, ast.Name) and _is_bound(it)}
            yield from ((it, sorted(names)) for it in inside[1:] if isinstance(it, ast.stmt))


def mutate(
    lines: list[str], statement: ast.stmt, names: list[str], random: Random
) -> Mutation | None:
    edits = [*_of_statement(statement)]
    for child in ast.iter_child_nodes(statement):
        if isinstance(child, ast.expr) and not isinstance(statement, ast.Assert | ast.FunctionDef):
            for part in _parts(child):
                edits += ((kind, [(part, f"({new})")]) for kind, new in _of(part, names, random))
    if not edits or (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
        return None
    kinds = sorted({kind for kind, _ in edits})
    (kind,) = random.choices(kinds, [_WEIGHTS.get(kind, 1) for kind in kinds])
    changes = random.choice([changes for its, changes in edits if its == kind])
    first = statement.lineno
    last = max(node.end_lineno or first for node, _ in changes)
    own = [line.encode() for line in lines[first - 1 : last]]  # Columns count bytes.
    for node, text in reversed(changes):
        top, bottom = node.lineno - first, (node.end_lineno or first) - first
        padding = "\n" * (bottom - top)
        text = text + padding if isinstance(node, ast.stmt) else f"{text[:-1]}{padding})"
        whole = own[top][: node.col_offset] + text.encode() + own[bottom][node.end_col_offset :]
        own[top : bottom + 1] = whole.split(b"\n")
    return Mutation(first, last, b"\n".join(own).decode(), kind)


def _is_bound(node: ast.expr) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def _parts(node: ast.expr) -> Iterator[ast.expr]:
    """Not inside an f-string, whose parts have no true positions."""
    if not _is_bound(node):
        yield node
    if not isinstance(node, ast.JoinedStr):
        for child in ast.iter_child_nodes(node):
            inner = child.value if isinstance(child, ast.keyword) else child
            if isinstance(inner, ast.expr) and inner is not getattr(node, "func", None):
                yield from _parts(inner)


def _of_statement(node: ast.stmt) -> Iterator[Edit]:
    match node:
        case ast.If(test=test, body=body, orelse=orelse):
            # What cannot run goes too: its words would give the place away.
            yield "branch" if orelse else "guard", [(test, f"({_NEVER})"), *_emptied(body)]
            yield "always", [(test, f"({_ALWAYS})")]
        case ast.Try(handlers=[ast.ExceptHandler(type=ast.expr() as caught, body=body), *_]):
            yield "handler", [(caught, "(FloatingPointError)"), *_emptied(body)]
        case ast.Expr(value=ast.Call()) | ast.AugAssign() | ast.Delete() | ast.Continue():
            yield "statement", [(node, _NOTHING)]
        case ast.Assign(targets=[ast.Attribute() | ast.Subscript()]):
            yield "statement", [(node, _NOTHING)]
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            if any(isinstance(it, ast.Name) and it.id == name for it in ast.walk(value)):
                yield "statement", [(node, _NOTHING)]
        case ast.Return(value=ast.Call() as value):
            yield "no result", [(node, ast.unparse(value))]


def _emptied(body: list[ast.stmt]) -> list[tuple[ast.stmt | ast.expr, str]]:
    return [(statement, "pass") for statement in body]


def _of(node: ast.expr, names: list[str], random: Random) -> Iterator[tuple[str, str]]:
    def without(field: str) -> str:
        shorter = deepcopy(node)
        getattr(shorter, field).pop(random.randrange(len(getattr(node, field))))
        return ast.unparse(shorter)

    match node:
        case ast.BoolOp():
            yield "condition", without("values")
        case ast.IfExp(body=body, orelse=orelse):
            yield "condition", ast.unparse(random.choice([body, orelse]))
        case ast.Compare(left=left, ops=[ast.Is() | ast.IsNot() as op]):
            yield "condition", f"{'not ' * isinstance(op, ast.Is)}({ast.unparse(left)})"
        case ast.Compare(left=left, ops=[op], comparators=rest) if type(op) in _SWAPS:
            yield "operator", ast.unparse(ast.Compare(left, [_SWAPS[type(op)]()], rest))  # type: ignore[list-item]
        case ast.BinOp(left=left, op=op, right=right):
            yield "term", ast.unparse(random.choice([left, right]))
            if type(op) in _SWAPS:
                yield "operator", ast.unparse(ast.BinOp(left, _SWAPS[type(op)](), right))  # type: ignore[arg-type]
        case ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_]) | ast.Set(elts=[_, _, *_]):
            yield "item", without("elts")
        case ast.Call(func=function, args=arguments, keywords=keywords):
            if keywords:
                yield "call", without("keywords")
            if len(arguments) == 1 and not isinstance(arguments[0], ast.Starred):
                yield "call", ast.unparse(arguments[0])
            if isinstance(function, ast.Attribute) and not arguments:
                yield "call", ast.unparse(function.value)
            if len(arguments) > 1:
                swapped = [arguments[1], arguments[0], *arguments[2:]]
                yield "order", ast.unparse(ast.Call(function, swapped, keywords))
        case ast.Constant(value=bool(value)):
            yield "constant", repr(not value)
        case ast.Constant(value=int(value)):
            yield "constant", repr(value + random.choice([-1, 1]))
        case ast.Constant(value=str(value)) if 1 < len(value) < 60:
            yield "constant", repr(random.choice([value[1:], value[:-1]]))
        case ast.Name(id=name) if name in names and len(names) > 1:
            yield "variable", random.choice([other for other in names if other != name])
