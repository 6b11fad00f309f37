"""A language's second resolver: too slow for a query, so its answers are stored."""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from grepo_indexer.languages.linker import Linker

Targets = dict[str, dict[str, list[str]]]
"""By node and chain, each definition as `path::name`. With none, the chain leads elsewhere."""


class Findings(NamedTuple):
    path: str
    targets: Targets
    depends: str  # What they rest on besides the file itself, for `Refiner.holds`.


class Copy(Protocol):
    """The snapshot's files in a temporary folder. The folder above it is for scratch files."""

    tree: Path

    def read(self, path: str) -> bytes: ...


class Stored(Protocol):
    def of(self, path: str) -> Targets: ...
    def naming(self, symbol: str) -> list[str]:
        """The files that have an answer with this definition, and perhaps others."""


class Refiner(Protocol):
    name: str  # In messages: "Jedi".

    def refine(
        self, paths: Sequence[str], copy: Copy, jobs: int
    ) -> Generator[Findings | None, None, None]:
        """Each file's findings as they come, and None while none does, so a caller can stop."""

    def holds(self, path: str, depends: str) -> bool: ...
    def linker(self, answers: Stored) -> Linker: ...
