"""The calls whose block is a definition to a Ruby programmer, and what each is called."""

import re
from typing import NamedTuple

from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.ruby import EXAMPLES

_DEFINING = {"define_method", "define_singleton_method", "let", "let!", "subject", "subject!"}
_TITLED = {*EXAMPLES, "test", "task", "get", "post", "put", "patch", "delete"}
_SETTING_UP = {"before", "after", "around", "setup", "teardown", "subject"}
_GROUPING = {"describe", "context", "feature", "shared_examples", "shared_examples_for"}
_REOPENING = {"class_eval", "module_eval"}
CALLEES = frozenset(
    it.encode() for it in _DEFINING | _TITLED | _SETTING_UP | _GROUPING | _REOPENING
)

_LONGEST_TITLE = 100
# "#{size}", "\n", and the marks that set a name's parts apart
_NOT_IN_NAME = re.compile(r"#\{[^{}]*+\}?|\\.|::|[.\x00-\x1f\x7f]")


class Argument(NamedTuple):
    kind: str  # Of its node.
    text: str


class Block(NamedTuple):
    kind: Kind | None  # None for a group.
    name: str


def title(literal: str) -> str:
    """Whatever a name cannot hold becomes `_`, which a test's command takes for anything."""
    text = literal[: 4 * _LONGEST_TITLE].removeprefix(":")
    text = text[1:].removesuffix(text[0]) if text.startswith(("'", '"')) else text
    text = _NOT_IN_NAME.sub("_", re.sub(r"^%[qQ]?\W(.*)\W$", r"\1", text))
    return (text if len(text) <= _LONGEST_TITLE else text[:_LONGEST_TITLE] + "_").strip()


def defined_by(receiver: str, callee: str, first: Argument | None) -> Block | None:
    if callee in _REOPENING:
        return Block(None, receiver) if receiver[:1].isupper() else None
    if receiver not in ("", "RSpec", "self"):
        return None
    is_literal = first is not None and first.kind.endswith(("symbol", "string"))
    if first and callee in _GROUPING:
        if first.kind in ("constant", "scope_resolution"):
            return Block(None, first.text.removeprefix("::").replace("::", "."))
        return Block(None, title(first.text)) if is_literal else None
    if first and callee in _DEFINING:
        name = title(first.text)
        return Block(Kind.FUNCTION, name if is_literal else f"{callee}({name})")
    if first and callee in _TITLED and (is_literal or first.kind == "regex"):
        return Block(Kind.FUNCTION, f"{callee} {title(first.text)}")
    return Block(Kind.FUNCTION, callee) if callee in (*_SETTING_UP, *EXAMPLES) else None
