"""How far the code has moved on since it was traced."""

import json
import zlib
from collections import defaultdict
from collections.abc import Iterable

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.index import Index
from grepo_indexer.languages import language_for
from grepo_indexer.languages.parsed import ParsedFile

# By path: the file's blob, or "" if runs saw different ones; and a checksum of each function.
_Sources = dict[str, tuple[str, dict[str, int]]]


def fingerprints(
    index: Index, snapshot: Snapshot, functions: Iterable[Place], earlier: bytes | None
) -> bytes:
    """Of the functions' text, on top of those of earlier runs at the same commit."""
    sources = _decode(earlier) if earlier else {}
    names = defaultdict(list)
    for path, name in functions:
        if path in snapshot.file_numbers:
            names[path].append(name)
    for path, text in index.sources(snapshot, names).items():
        blob = snapshot.listing.blobs[path]
        old_blob, old = sources.get(path, (blob, {}))
        new = _checksums(snapshot.files[snapshot.file_numbers[path]], text, names[path])
        sources[path] = blob if blob == old_blob else "", old | new
    return zlib.compress(json.dumps(sources).encode())


def count_changed(
    index: Index, snapshot: Snapshot, functions: Iterable[Place], stored: list[bytes]
) -> int:
    """`stored` has the fingerprints of each trace, newest first. `snapshot` may lack any file."""
    traces = [_decode(sources) for sources in stored]
    suspects: defaultdict[str, dict[str, int]] = defaultdict(dict)  # Those in edited files.
    for path, name in functions:
        for sources in traces:
            blob, checksums = sources.get(path, ("", {}))
            if name in checksums:
                if blob != snapshot.listing.blobs.get(path):
                    suspects[path][name] = checksums[name]
                break
    changed = sum(map(len, suspects.values()))
    for path, text in index.sources(snapshot, suspects.keys() & snapshot.listing.blobs).items():
        if path in snapshot.file_numbers:
            file = snapshot.files[snapshot.file_numbers[path]]
        else:
            file = language_for(path).parse(text.encode())
        changed -= len(_checksums(file, text, suspects[path]).items() & suspects[path].items())
    return changed


def _decode(stored: bytes) -> _Sources:
    sources: _Sources = json.loads(zlib.decompress(stored))
    return sources


def _checksums(file: ParsedFile, text: str, names: Iterable[str]) -> dict[str, int]:
    lines = text.split("\n")
    checksums = {}
    for name in file.positions.keys() & names:
        spans = file.scopes[file.positions[name]].spans
        own = [line for first, last in spans for line in lines[first - 1 : last]]
        checksums[name] = zlib.crc32("\n".join(own).encode())
    return checksums
