"""The shapes of expression that both definitions and uses are known by."""

from collections.abc import Iterator

from tree_sitter import Node

FUNCTIONS = frozenset(("function_expression", "generator_function", "arrow_function"))
CALLS = ("call_expression", "new_expression")
STRINGS = ("string", "template_string")
WRAPPERS = (
    *("parenthesized_expression", "await_expression"),
    *("as_expression", "satisfies_expression", "non_null_expression"),
)
EXPORTS = ("default", "module.exports", "exports")  # Names of what a module itself is.

_DEEPEST = 8


def parts(node: Node | None) -> list[Node]:
    """Without comments, which may stand anywhere."""
    return [it for it in node.named_children if it.type != "comment"] if node else []


def unwrapped(node: Node) -> Node:
    """`value`, of `(await value) as Type`."""
    for _ in range(_DEEPEST):
        if node.type not in WRAPPERS or not (inside := parts(node)):
            break
        node = inside[0]
    return node


def callee_of(call: Node) -> Node:
    found = call.child_by_field_name("function") or call.child_by_field_name("constructor")
    return unwrapped(found) if found else call


def arguments_of(call: Node) -> list[Node]:
    """Those of a tagged template are what it substitutes."""
    return [unwrapped(it) for it in parts(call.child_by_field_name("arguments"))]


def invoked_at_once(call: Node) -> Node | None:
    """The function of `(function () {})()` or `(function () {}).call(this)`."""
    callee = callee_of(call)
    if callee.type == "member_expression":
        callee = unwrapped(callee.child_by_field_name("object") or callee)
    return callee if callee.type in FUNCTIONS else None


def declared(pattern: Node) -> Iterator[tuple[Node, Node | None]]:
    """Each name of `a`, `[a = 1]` or `{a, key: b, ...c}`, with its key in the outermost object."""
    waiting: list[tuple[Node | None, Node | None]] = [(pattern, None)]
    while waiting:
        node, key = waiting.pop()
        kind = node.type if node else ""
        if node is None:
            continue
        if kind in ("identifier", "shorthand_property_identifier_pattern"):
            yield node, key
        elif kind == "pair_pattern":
            waiting.append((node.child_by_field_name("value"), key and node.named_child(0)))
        elif kind in ("assignment_pattern", "object_assignment_pattern"):
            left = node.child_by_field_name("left")
            waiting.append((left, left if key == node else key))
        elif kind in ("object_pattern", "array_pattern", "rest_pattern"):
            has_keys = node == pattern and kind == "object_pattern"
            waiting += [(it, it if has_keys else None) for it in reversed(node.named_children)]
