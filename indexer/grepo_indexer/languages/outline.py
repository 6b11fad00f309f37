"""The text of each definition of a file, which history compares."""

from dataclasses import dataclass, field
from typing import Any

from grepo_indexer.languages.parsed import Kind, ParsedFile


@dataclass(slots=True)
class Outline:
    """By qualified name; the module's is empty. A definition's text leaves out its members'."""

    texts: dict[str, list[bytes]] = field(default_factory=dict)  # A line end starts each line.
    kinds: dict[str, Kind] = field(default_factory=dict)
    size: int = 0
    pieces: dict[Any, Any] = field(default_factory=dict)  # What a language keeps for a neighbour.

    def text(self, name: str) -> bytes:
        """Without blank lines and trailing spaces."""
        return b"".join(self.texts[name])


def outline_of(parsed: ParsedFile, source: bytes) -> Outline:
    lines: list[list[bytes]] = [[] for _ in parsed.names]
    for owner, line in zip(parsed.owners()[1:].tolist(), source.split(b"\n"), strict=False):
        if line := line.rstrip():
            lines[owner].append(b"\n" + line)
    kinds = map(Kind, parsed.nodes["kind"].tolist())
    return Outline(
        {name: [b"".join(own)] for name, own in zip(parsed.names, lines, strict=True)},
        dict(zip(parsed.names, kinds, strict=True)),
        len(source),
    )
