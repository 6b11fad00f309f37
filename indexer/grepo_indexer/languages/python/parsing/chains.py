"""Expressions as the chains of names that `Scope` describes."""

import re

from tree_sitter import Node

from grepo_indexer.languages.python.parsing.syntax import LONGEST_PLAIN, Syntax

_LONGEST_CHAIN = 8
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
# In `f(self.size, b"", key=LIMIT).name`: `f(`, `self.size`, `b"`, `key=`, `LIMIT` and `.name`.
_SPELLED = r"""{first}(?<![\w.].)(?<![^)\]]\.){rest}*+(?:[("']| ?=(?=[^=]))?"""
_SPELLED_ANYHOW = re.compile(_SPELLED.format(first=r"(?:[^\W\d]|\.)", rest=r"[\w.]"))
# Three times as fast: the engine skips to a first letter that it can look up in a table.
_SPELLED_IN_ASCII = re.compile(_SPELLED.format(first="[A-Za-z_.]", rest="[A-Za-z0-9_.]"), re.ASCII)


def spelled(code: str) -> list[str]:
    """Each run of names and dots, with the bracket, quote or `=` that follows it."""
    return (_SPELLED_IN_ASCII if code.isascii() else _SPELLED_ANYHOW).findall("\n" + code)


def chain(syntax: Syntax, node: Node | None) -> str:
    """An expression as a chain, or "" if it is none."""
    steps = ""
    for _ in range(_LONGEST_CHAIN):
        if node is None:
            break
        kind = node.type
        if kind == "identifier":
            return syntax.text(node) + steps
        if kind == "attribute":
            is_short = node.end_byte - node.start_byte < LONGEST_PLAIN
            if is_short and _DOTTED.fullmatch(text := syntax.text(node)):
                return text + steps
            steps = f".{syntax.text(node.child_by_field_name('attribute'))}{steps}"
            node = node.child_by_field_name("object")
        elif kind == "call":
            steps = "()" + steps
            node = node.child_by_field_name("function")
        elif kind in ("await", "parenthesized_expression") and node.named_child_count:
            node = node.named_child(0)
        elif kind in ("assignment", "boolean_operator"):  # `reader or Reader()`
            node = node.child_by_field_name("right")
        else:
            break
    return "?" + steps if "." in steps else ""
