"""A snapshot in a few figures."""

from dataclasses import dataclass
from typing import Self

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.parsed import Kind


@dataclass(frozen=True, slots=True)
class Contents:
    files: int
    classes: int
    functions: int
    syntax_errors: tuple[str, ...]
    skipped: dict[str, str]  # The reason, by path.

    @classmethod
    def of(cls, snapshot: Snapshot) -> Self:
        parsed = zip(snapshot.paths, snapshot.files, strict=True)
        return cls(
            files=len(snapshot.paths),
            classes=int((snapshot.kinds == Kind.CLASS).sum()),
            functions=int((snapshot.kinds == Kind.FUNCTION).sum()),
            syntax_errors=tuple(path for path, file in parsed if not file.clean),
            skipped=dict(sorted(snapshot.skipped.items())),
        )
