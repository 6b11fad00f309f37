"""The stacks of debuggers and sanitizers, failed assertions, and compilers' errors."""

import re
from collections.abc import Container

from grepo_indexer.languages.c.paths import HEADERS
from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.stacks import Fit, Frame, Stacks

# Files that any program has, so that the name alone says little.
_USUAL = "main test tests example app util utils common config source a foo bug repro program"


class NativeStacks(LineStacks):
    """Its patterns are large, and are loaded only for a text that has a `sign`."""

    # "io.c:41", "io.hpp(41)", "io.h, line 41", "io.c: In function", "#0  0x", "at 0x4C2F: "
    sign = re.compile(
        r"\.(?:[ch](?:pp|xx|\+\+|[ch])?|cuh?|[it]pp|inl|tcc)(?:[:(]\d|, line \d|: \w)"
        r"|#\d++:? ++0x|0x[\dA-F]++: "
    )
    opening = re.compile(r"(?:(?:\* )?frame )?#\d++:? ++(?:0x|\w)|(?<= )(?:at|by) 0x[\dA-F]++: ")

    def read(self, lines: list[str], found: Stacks) -> None:
        if self.may_be_in("\n".join(lines)):
            from grepo_indexer.languages.c.stacks import compilers, debuggers, symbols

            lines = list(map(symbols.shortened, lines))
            super().read(lines, found)
            debuggers.read_unplaced(lines, found)
            compilers.read(lines, found, self.words)

    def frame(self, lines: list[str], number: int) -> Frame | None:
        from grepo_indexer.languages.c.stacks import debuggers

        return debuggers.frame(lines, number)

    def is_lead(self, lines: list[str], number: int) -> bool:
        from grepo_indexer.languages.c.stacks import debuggers

        return debuggers.is_in_stack(lines, number)

    def is_error(self, line: str) -> bool:
        from grepo_indexer.languages.c.stacks import debuggers

        return bool(debuggers.ERROR.search(line))

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """Debuggers often give only a file's name. A header's may be that of an amalgamation."""
        if super().fit(theirs, ours, shared, files) is None:
            return None
        is_usual = ours.rpartition("/")[2].partition(".")[0].lower() in _USUAL.split()
        if is_usual:
            return Fit.SURE if shared > 2 else Fit.LIKELY
        is_bare = "/" not in theirs and not theirs.endswith(HEADERS)
        return Fit.SURE if shared > 1 or is_bare or "/" not in ours else Fit.LIKELY
