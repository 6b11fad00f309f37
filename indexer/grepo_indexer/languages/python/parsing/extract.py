"""The whole of parsing, for one blob."""

from itertools import pairwise

from grepo_indexer.languages.common.assembling import Span, assemble
from grepo_indexer.languages.parsed import Field, ParsedFile
from grepo_indexer.languages.python.parsing.accesses import gather_accesses
from grepo_indexer.languages.python.parsing.chains import spelled
from grepo_indexer.languages.python.parsing.scopes import finish_scopes, gather_names
from grepo_indexer.languages.python.parsing.syntax import Syntax

_CAPTURED = (
    Field.DOCSTRING,
    Field.COMMENT,
    Field.STRING,
    Field.RAISE,
    Field.CONDITION,
    Field.RETURN,
)
_CAPTURES = {field: str(field.name).lower() for field in _CAPTURED}


def parse(source: bytes) -> ParsedFile:
    """Of source as `normalize` gives it. With syntax errors, it gives what can be read."""
    syntax = Syntax(source)
    fields = {field: syntax.spans(capture) for field, capture in _CAPTURES.items()}
    names = gather_names(syntax, fields)
    not_code = [*fields[Field.STRING], *fields[Field.COMMENT], *syntax.spans("import")]
    spellings = _own_spellings(syntax, not_code)
    statements = [span for _, _, _, span, _ in syntax.assignments]
    statements += (*fields[Field.CONDITION], *fields[Field.RETURN], *fields[Field.RAISE])
    return assemble(
        source,
        syntax.definitions,
        finish_scopes(syntax, names, spellings),
        gather_accesses(syntax, names, spellings),
        owners=syntax.owners,
        fields=fields,
        statements=[start for start, _ in statements],
        calls=syntax.starts("callee"),
        clean=syntax.clean,
    )


def _own_spellings(syntax: Syntax, not_code: list[Span]) -> list[list[str]]:
    """What `spelled` finds in each node's code, less that of the nodes inside it."""
    code = bytearray(syntax.source)
    for start, end in not_code:
        code[start:end] = b" " * (end - start)
    cuts = sorted({at for node in syntax.definitions for span in node.spans for at in span})
    own: list[list[bytearray]] = [[] for _ in syntax.definitions]
    for start, end in pairwise(cuts):
        own[syntax.owner_at[start]].append(code[start:end])
    return [spelled(b"\n".join(pieces).decode(errors="replace")) for pieces in own]
