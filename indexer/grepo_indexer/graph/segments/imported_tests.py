"""The files that are named like tests, but that source imports, are source."""

from collections.abc import Callable, Mapping
from itertools import chain, compress

import numpy as np

from grepo_indexer.git.listing import Listing
from grepo_indexer.graph.segments.file_table import FileTable, Piece
from grepo_indexer.graph.segments.segment import Segment
from grepo_indexer.graph.segments.stored_part import VERSION
from grepo_indexer.languages import Role, all_languages
from grepo_indexer.languages.parsed import ParsedFile
from grepo_indexer.storage.remembered import Remembered


def with_imported_tests(
    listing: Listing,
    files: FileTable,
    obtain: Callable[[list[str]], Mapping[str, ParsedFile]],
    remembered: Remembered,
    *,
    keep: bool,
) -> FileTable:
    """`obtain` gives test files, as far as it can."""
    facts, blobs = files.joined("files"), listing.blobs
    is_source = facts["role"] != Role.TEST
    importers = np.flatnonzero(is_source & facts["mentions_tests"]).tolist()

    def find() -> tuple[dict[str, str], bool]:
        lacking: set[str] = set()  # Or saved again, since the question was put.

        def parse(paths: set[str]) -> Mapping[str, ParsedFile]:
            found = obtain(sorted(paths))
            lacking.update(
                path for path in paths if path not in found or blobs[path] != keyed[path]
            )
            return found

        source = {files.paths[file]: files[file] for file in importers}
        named = (language.imported_tests(listing, source, parse) for language in all_languages())
        return {path: blobs[path] for path in chain(*named)}, not lacking

    # What the other source files hold makes no difference.
    bystanders = dict.fromkeys(compress(files.paths, is_source & ~facts["mentions_tests"]), "")
    keyed = blobs | bystanders
    inputs = (VERSION, *listing.source_roots, "", *blobs, *keyed.values())
    inputs += tuple(files.paths[file] for file in importers)
    if not (imported := remembered.answer(inputs, find, keep=keep)):
        return files
    rest = files.only(np.flatnonzero([path not in imported for path in files.paths]))
    source = Segment.pack(obtain(sorted(imported)), blobs, Role.SOURCE)
    return FileTable([*rest.pieces, Piece.whole(source)])
