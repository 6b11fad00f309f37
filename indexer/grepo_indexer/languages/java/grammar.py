"""What Java's nodes define."""

import re
from pathlib import Path
from typing import ClassVar

import tree_sitter_java
from tree_sitter import Node

from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.structure import Found, Match
from grepo_indexer.languages.java.reading import JavaReading, anonymous_body

_KEYWORDS = """
    abstract assert boolean break byte case catch char class continue default do double else enum
    extends final finally float for if implements import instanceof int interface long native new
    package private protected public return short static strictfp super switch synchronized this
    throw throws transient try var void volatile while null true false
"""
_BLOCKS = {"static": "<clinit>", "{": "<init>"}  # As stacks call them.
# On a class at the top level: `@Generated("…")`, `@javax.annotation.processing.Generated(`
_GENERATED = re.compile(rb"\n@(?:[a-z.]++)?Generated\(")
_HEAD = 5000  # Bytes.


class JavaGrammar(Grammar):
    members: ClassVar = {
        "field_access": ("object", "field"),
        "method_invocation": ("object", "name"),
    }
    calls: ClassVar = {
        "method_invocation": None,
        "object_creation_expression": "type",
        "cast_expression": "type",
    }
    wrappers: ClassVar = {"generic_type": None, "parenthesized_expression": None}
    keywords = frozenset(_KEYWORDS.split())
    reader = JavaReading

    def __init__(self) -> None:
        super().__init__(tree_sitter_java.language(), Path(__file__).parent)

    def name(self, source: bytes, node: Node) -> str:
        return _BLOCKS.get(node.type) or source[slice(*node.byte_range)].decode(errors="replace")

    def found(self, source: bytes, match: Match) -> Found | None:
        if "holder" in match:
            match = _held(source, match["holder"][0])
        return super().found(source, match)

    def is_generated(self, source: bytes) -> bool:
        return super().is_generated(source) or bool(_GENERATED.search(source, 0, _HEAD))


def _held(source: bytes, holder: Node) -> Match:
    """`order = new Comparator() {}` is a class, and `order = (a, b) -> {}` a function."""
    if all(source.find(mark, *holder.byte_range) < 0 for mark in (b"{", b"->")):
        return {}
    declarator = holder.child_by_field_name("declarator") or holder
    name, value = map(declarator.child_by_field_name, ("name", "value"))
    if name is None:
        return {}
    if body := anonymous_body(value):
        return {"class": [holder], "name": [name], "body": [body]}
    if value and value.type == "lambda_expression":
        return {"function": [holder], "name": [name], "body": value.children_by_field_name("body")}
    return {"group": [holder], "name": [name]}
