"""Which functions ran, judged from the lines that did."""

import re
from collections.abc import Collection

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.languages.parsed import Kind, ParsedFile
from grepo_indexer.languages.python.signatures import header_length

# Without an annotation or a lambda, either of which may run later.
_PLAIN = re.compile(r"\s*def \w+\([^:]*\):")


class FileLines:
    def __init__(self, file: ParsedFile, text: str) -> None:
        self._file = file
        self.lines = lines = ["", *text.split("\n")]  # So that the first is 1.
        self._is_code = np.array([line.strip()[:1] not in ("", "#") for line in lines])
        self._is_code[:2] = True  # An empty module runs line 0 or 1.
        # By line: the function whose body it is, or 0. Headers run when the module is imported.
        self._bodies = np.zeros(len(lines), np.int32)
        self._one_liners = np.zeros(len(lines), np.int32)  # As in `def size(self): return 1`.
        self._headers: list[range] = []
        self.bodies: list[range] = []  # The lines that follow each of those.
        for node in np.flatnonzero(file.nodes["kind"] == Kind.FUNCTION).tolist():
            for first, last in file.scopes[node].spans:
                body = first + header_length(lines[first : last + 1])
                self._bodies[body : last + 1] = node
                if body > last:
                    self._one_liners[last] = node
                else:
                    self._headers.append(range(first, body))
                    self.bodies.append(range(body, last + 1))

    def could_run(self, contexts: Collection[Ints]) -> bool:
        """Given the lines of every context. If not, they are of another version of the file."""
        lines = np.concatenate(list(contexts))
        if not ((lines < len(self._is_code)).all() and self._is_code[lines].all()):
            return False
        return self._are_defined(set(lines.tolist())) and self._are_defined_in_order(contexts)

    def _are_defined(self, ran: set[int]) -> bool:
        """A function runs only after its header, unless the measuring began after the import."""
        starts = [header.start for header in self._headers]
        was_imported = bool(starts) and (min(ran) < min(starts) or not ran.isdisjoint(starts))
        return not was_imported or all(
            ran.isdisjoint(body) or not ran.isdisjoint(header)
            for header, body in zip(self._headers, self.bodies, strict=True)
        )

    def _are_defined_in_order(self, contexts: Collection[Ints]) -> bool:
        """Whoever runs a header imports the file, and so has run the first one at the margin."""
        plain = sorted(n for one in self._headers for n in one if _PLAIN.fullmatch(self.lines[n]))
        first = next((n for n in plain if self.lines[n].startswith("def")), len(self.lines))
        is_later = np.zeros(len(self.lines), bool)
        is_later[[n for n in plain if n > first]] = True
        return all(first in lines for lines in contexts if is_later[lines].any())

    def functions(self, lines: Ints) -> set[str]:
        """Their qualified names."""
        bodies, one_liners = self._bodies[lines], self._one_liners[lines]
        was_imported = not (bodies | one_liners).all()
        nodes = set((bodies if was_imported else bodies | one_liners).tolist()) - {0}
        return {self._file.names[node] for node in nodes}

    def __contains__(self, function: str) -> bool:
        return function in self._file.positions
