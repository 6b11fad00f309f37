"""The part of a file that other files' edges may rest on. Most edits leave it as it was."""

import re
from collections.abc import Collection

from grepo_indexer.languages.parsed import Kind, ParsedFile, Scope

_WORD = re.compile(r"(?:[\w$]|[^\0-\x7f])+")


def interface_of(file: ParsedFile, marks: Collection[str]) -> list[object]:
    """Its definitions and what they bind, without their lines, calls, reads and mere locals."""
    rows = file.nodes[["kind", "traits", "parent"]].tolist()
    scopes = (
        (
            it.bases,
            it.returns,
            it.stars,
            shown_bindings(it, marks) if kind == Kind.FUNCTION else it.bindings,
        )
        for it, (kind, _, _) in zip(file.scopes, rows, strict=True)
    )
    return [file.name_lines, rows, *scopes]


def shown_bindings(function: Scope, marks: Collection[str]) -> dict[str, str]:
    """The bindings that are no variables, and the variables that those or its result lead to."""
    bindings = function.bindings
    shown = {
        name: value
        for name, value in bindings.items()
        if name in marks or not name.isidentifier() or name[0].isupper()
    }
    chains = [function.returns, *shown.values()]
    for chain in chains:
        for name in _WORD.findall(chain):
            if name in bindings and name not in shown:
                shown[name] = bindings[name]
                chains.append(bindings[name])
    return shown
