"""Whether a file is still the one that was measured. The data has only its line numbers.

Two functions of one shape may swap places and leave all those numbers plausible. So each recent
version of the file is tried too, and where two differ, the names that the tests use decide.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from grepo_indexer.arrays import Ints
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages import MAX_FILE_BYTES
from grepo_indexer.languages.python import LANGUAGE
from grepo_indexer.runs.coverage_data.lines import FileLines

_RECENT_COMMITS = 100
# :100644 100644 <old blob> <new blob> M\0path\0
_CHANGE = re.compile(r":\d+ \d+ (\w+) (\w+) \w+\0([^\0]+)\0")

Rival = dict[Place, tuple[set[str], set[str]]]  # By test: what only ours credits, and only it.


class Versions:
    def __init__(self, repository: Repository, listing: Listing, data_file: Path) -> None:
        self._repository, self._listing = repository, listing
        self._time = data_file.stat().st_mtime
        self._committed: dict[str, str] = {}
        self._recent: defaultdict[str, set[str]] = defaultdict(set)
        if listing.commit:
            with suppress(GrepoError):  # A partial clone may lack the trees.
                self._committed = repository.tree(listing.commit)
                options = ("--raw", "-z", "--no-abbrev", "--no-renames", "--format=")
                log = repository.git(
                    "log", *options, f"-{_RECENT_COMMITS}", "--branches", "HEAD", "--"
                )
                for old, new, path in _CHANGE.findall(os.fsdecode(log)):
                    self._recent[path] |= {old, new}

    def is_here(self, path: str, measured: str) -> bool:
        source = self._repository.root / path
        return os.path.isabs(measured) and os.path.realpath(measured) == str(source)

    def is_saved_since(self, path: str, measured: str) -> bool:
        """Of data from elsewhere, only an edit counts: a checkout is newer than all before it."""
        blob = self._listing.blobs[path]
        if not self.is_here(path, measured) and self._committed.get(path, blob) == blob:
            return False
        return (self._repository.root / path).stat().st_mtime > self._time

    def rivals(
        self, path: str, ours: FileLines, rows: Mapping[int, Ints], tests: Mapping[int, Place]
    ) -> Iterator[Rival]:
        """The versions that fit too, but have another of our functions at the lines that ran."""
        blobs = {*self._recent[path], self._committed.get(path, "")}
        with self._repository.blobs() as reader:
            for blob in blobs - {"", self._listing.blobs[path]}:
                source = LANGUAGE.normalize(reader.read(blob, MAX_FILE_BYTES) or b"")
                other = FileLines(LANGUAGE.parse(source), source.decode())
                if not other.could_run(rows.values()):
                    continue
                rival: Rival = defaultdict(lambda: (set(), set()))
                for context in rows.keys() & tests.keys():
                    test, lines = tests[context], rows[context]
                    now, then = ours.functions(lines), other.functions(lines)
                    # A function that was renamed where it stands is rightly credited.
                    if moved := {name for name in then - now if name in ours}:
                        rival[test][0].update(now - then)
                        rival[test][1].update(moved)
                if rival:
                    yield rival


def lead_over(
    rival: Rival, path: str, ran: Mapping[Place, set[Place]], text_of: Callable[[Place], str]
) -> int:
    """By how many names ours agrees better with the tests, and with the rest that they ran."""
    lead = 0
    for test, (ours, theirs) in rival.items():
        others = ran[test] - {Place(path, name) for name in ours}
        words = set(re.findall(r"\w+", "\n".join(map(text_of, (test, *others)))))
        for sign, names in ((1, ours), (-1, theirs)):
            lead += sign * sum(part in words for name in names for part in name.split("."))
    return lead
