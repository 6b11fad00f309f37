"""The text files of a listing that may be searched."""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.git.listing import Listing
from grepo_indexer.languages import MAX_FILE_BYTES, Role
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of, text_language
from grepo_indexer.languages.roles import folder_role
from grepo_indexer.texts.phrase_index import Phrases
from grepo_indexer.texts.reading import TextReader
from grepo_indexer.texts.secrets import readable_text

# src/test/resources/, js_tests/. A package of code may be called so, but not one of data.
_TESTS = re.compile(r"(?:^|/)(?:test|\w{1,20}[-_]tests?|__tests__|test_?data|__snapshots__)/")


def text_role(path: str) -> Role:
    return _role_of_folder(path[: path.rfind("/") + 1])


@lru_cache(maxsize=1 << 12)
def _role_of_folder(folder: str) -> Role:
    return Role.TEST if _TESTS.search(folder) else folder_role(folder)


def searched_purposes(listing: Listing, *, tests: bool) -> dict[str, Purpose]:
    """By purpose, and then the source first.

    Of untracked files only programs and pages count: the rest may be notes, logs, local settings,
    or the very report that is asked about. SQL may be a dump of a real database.
    """
    rows = [
        (purpose, role, path)
        for path in listing.other_paths
        if ((role := text_role(path)) is not Role.TEST or tests)
        and (purpose := purpose_of(path)) is not None
        and (
            path not in listing.untracked
            or (purpose <= Purpose.MARKUP and text_language(path) != "sql")
        )
    ]
    return {path: purpose for purpose, _, path in sorted(rows)}


@dataclass(frozen=True)
class TextFiles:
    listing: Listing
    purposes: dict[str, Purpose]
    phrases: Phrases  # Of most of them. The others are found only by their names.
    open_reader: Callable[[], TextReader]

    @cached_property
    def paths(self) -> list[str]:
        """Of those with phrases, by number."""
        return list(self.phrases.files)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.paths, range(len(self.paths)), strict=True))

    @cached_property
    def purposes_by_number(self) -> Ints:
        return np.fromiter(map(self.purposes.__getitem__, self.paths), np.int64, len(self.paths))

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Without secrets. It is "" for a file that is all secret or binary. Links are left out."""
        found = {}
        with closing(self.open_reader()) as reader:
            for path in paths:
                purpose = self.purposes[path]
                data = reader.read(path, 0 if purpose is Purpose.SECRET else MAX_FILE_BYTES)
                if data is not None:
                    found[path] = readable_text(data, purpose) or ""
        return found
