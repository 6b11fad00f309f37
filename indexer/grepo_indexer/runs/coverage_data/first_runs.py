"""Telling data of coverage.py's `sysmon` core, which records a line only the first time it runs.

That core is the default from Python 3.14 on. A data file does not say which core wrote it.
"""

import re
from collections.abc import Callable, Mapping

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.runs.coverage_data.lines import FileLines

# What may begin in one test and go on in another.
_RESUMABLE = re.compile(r"\b(?:yield|await|async|lambda|def|class)\b")
_CALLED = re.compile(r"(?<!def )\b(\w+)\(")
_MOST_HEADLESS = 0.1  # With other cores, only a thread that outlives its test gives any.


class FirstRuns:
    """Gathers the signs, a file at a time."""

    def __init__(self) -> None:
        self._is_any_line_shared = False
        self._of_several = 0  # Functions that have lines in several contexts.
        self._headless = 0  # Those of which a context has a later line without the first.

    def add(self, file: FileLines, rows: Mapping[int, Ints]) -> None:
        """`rows` has the lines of each context."""
        ran = np.zeros((len(rows), len(file.lines)), bool)
        for row, lines in zip(ran, rows.values(), strict=True):
            row[lines] = True
        for body in file.bodies:
            own = ran[:, body.start : body.stop]
            own = own[own.any(axis=1)]
            if len(own) < 2:
                continue
            self._is_any_line_shared |= bool((own.sum(axis=0) > 1).any())
            if not _RESUMABLE.search("\n".join(file.lines[body.start : body.stop])):
                entered = own[:, own.any(axis=0).argmax()]
                self._of_several += 1
                self._headless += bool(own[~entered][:, ~own[entered].any(axis=0)].any())

    def are_all(self, ran: Mapping[Place, set[Place]], text_of: Callable[[Place], str]) -> bool:
        """`ran` has the functions of each test."""
        if self._headless > _MOST_HEADLESS * self._of_several:
            return True
        if self._is_any_line_shared:
            return False
        # Tests that share nothing are few, or else one calls what only another is said to run.
        names = {test: {_own_name(one) for one in functions} for test, functions in ran.items()}
        taken = set().union(*names.values())
        return any(
            (set(_CALLED.findall(text_of(caller))) & taken) - names[test]
            for test, functions in ran.items()
            for caller in (test, *functions)
        )


def _own_name(function: Place) -> str:
    return function.name.rpartition(".")[2]
