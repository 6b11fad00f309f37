"""What an encoder reads of a function, and of an issue."""

from collections.abc import Sequence

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import without_suffix
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query

TEXT_FORMAT = 1  # Raise it when a function's text changes: stored vectors are of the old one.

_CHARACTERS_PER_TOKEN = 3.5  # Cutting here first means that an edit past the cut changes nothing.
_LONGEST_QUERY = 6000
_MOST_HINTS = 10
_MOST_LINES = 1000


def function_text(snapshot: Snapshot, node: int, lines: Sequence[str], tokens: int) -> str:
    """Its path, name and header, its docstring's first paragraph, and the start of its body."""
    first, last = snapshot.span(node)
    source = "\n".join(lines[first - 1 : min(last, first + _MOST_LINES)])
    source = snapshot.language(node).abridged(source, snapshot.own_name(node))
    text = f"{without_suffix(snapshot.path(node))} {snapshot.names[node]} {source}"
    return " ".join(text.split())[: int(tokens * _CHARACTERS_PER_TOKEN)]


def whole_and_title(query: Query) -> list[str]:
    """What `thorough` reads of an issue."""
    return [text for kind, text in query_texts(query, ()) if kind != "detail"]


def query_texts(query: Query, hints: Sequence[str]) -> list[tuple[str, str]]:
    """Each with what it is: `issue`, `title`, `detail` or `hint`."""
    title, prose, code, error = (
        query.queries.get(part, "") for part in (Part.TITLE, Part.PROSE, Part.CODE, Part.ERROR)
    )
    texts = [
        ("issue", "\n".join((title, prose, error, code)).strip() or query.issue.text),
        ("title", title),
        *(("detail", text) for text in (code, error)),
        *(("hint", hint) for hint in hints[:_MOST_HINTS]),
    ]
    return [(kind, text[:_LONGEST_QUERY]) for kind, text in texts if text.strip()]
