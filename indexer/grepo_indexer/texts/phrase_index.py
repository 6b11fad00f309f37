"""Which text files hold a phrase: a stored, sorted array of hashes, and an overlay of what changed.

A file is taken from the array only if its stamp or its blob agrees, so none can be stale.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints, ranges
from grepo_indexer.languages.common.unparsed import Purpose
from grepo_indexer.storage.array_files import ArrayFile, write_arrays
from grepo_indexer.storage.deadline import Deadline
from grepo_indexer.terms import STEMMER_VERSION
from grepo_indexer.texts.reading import TextReader
from grepo_indexer.texts.secrets import readable_text
from grepo_indexer.texts.words import phrases_of

# Raise it when a path's purpose, a file's phrases or what is hidden of it changes.
VERSION = f"grepo texts 2, stemmer {STEMMER_VERSION}"
_KIB, _MIB = 1 << 10, 1 << 20
# How much is read of one file, and of all. A file of any other purpose is found only by its name.
LIMITS = {
    Purpose.PROGRAM: (_MIB, 48 * _MIB),
    Purpose.MARKUP: (512 * _KIB, 16 * _MIB),
    Purpose.CONFIGURATION: (128 * _KIB, 8 * _MIB),
    Purpose.UNKNOWN: (128 * _KIB, 4 * _MIB),
    Purpose.TRANSLATION: (512 * _KIB, 16 * _MIB),
    Purpose.DOCUMENTATION: (256 * _KIB, 8 * _MIB),
    Purpose.DATA: (32 * _KIB, 2 * _MIB),
}
_LEAST_BYTES = 2 * _KIB  # That a file counts for, since every query looks at its stamp.
_FILES_AT_ONCE = 256
_KEYS_AT_ONCE = 1 << 16
_FILES_IN_OVERLAY = 40
_LOW = (1 << 32) - 1


class _File(NamedTuple):
    stamp: str
    blob: str  # Of what was read.
    size: int
    phrases: int  # How many keys it has.
    number: int  # In the keys.


@dataclass(frozen=True)
class Phrases:
    """Of some files, which `find` numbers in the order of `files`."""

    files: dict[str, _File] = field(default_factory=dict)
    keys: tuple[Ints, ...] = ()  # The base and overlays, each sorted: a hash, and then a number.
    numbers: int = 0  # How many the keys use. Some may be of files that have changed since.
    changed: frozenset[str] = frozenset()  # Since the base was made.
    origin: ArrayFile | None = None  # Of the base.
    is_whole: bool = True  # Unless the time for reading ran out.

    @cached_property
    def _places(self) -> Ints:
        """The file that has each number, or -1."""
        places = np.full(self.numbers, -1)
        places[[file.number for file in self.files.values()]] = np.arange(len(self.files))
        return places

    def find(self, wanted: Ints) -> tuple[Ints, Ints]:
        """Each pair of a file and a position in `wanted` whose phrase it holds."""
        lowest = wanted.astype(np.uint64) << 32
        numbers: list[Ints] = [np.zeros(0, np.uint64)]
        positions: list[Ints] = [np.zeros(0, np.int64)]
        for keys in self.keys:
            starts = keys.searchsorted(lowest)
            counts = keys.searchsorted(lowest | _LOW, "right") - starts
            numbers.append(keys.take(ranges(starts, counts)) & _LOW)
            positions.append(np.repeat(np.arange(len(wanted)), counts))
        files = self._places[np.concatenate(numbers)]
        return files[files >= 0], np.concatenate(positions)[files >= 0]

    def merged(self) -> "Phrases":
        """As one base, with only what counts."""
        counts = [file.phrases for file in self.files.values()]
        base, end = np.empty(sum(counts), np.uint64), 0
        for keys in self.keys:
            for start in range(0, len(keys), _KEYS_AT_ONCE):
                some = keys[start : start + _KEYS_AT_ONCE]
                places = self._places[some & _LOW]
                kept = (some >> 32 << 32 | places.astype(np.uint64))[places >= 0]
                base[end : end + len(kept)] = kept
                end += len(kept)
        base.sort()
        numbered = enumerate(self.files.items())
        files = {path: file._replace(number=number) for number, (path, file) in numbered}
        return Phrases(files, (base,), len(files), is_whole=self.is_whole)


class PhraseIndex:
    def __init__(self, path: Path, *, mapped: bool) -> None:
        self._path, self._mapped = path, mapped
        self._last = Phrases()
        self._edits: object = None
        self._is_settled = False  # Whether the base is stored, or cannot be.

    def phrases(
        self,
        purposes: Mapping[str, Purpose],
        reader: TextReader,
        deadline: Deadline | None = None,
        edits: object = None,
        *,
        keep: bool,
    ) -> Phrases:
        """Of the files that fit the limits. Give them by purpose, and then in order of worth.

        With the same `edits` as last time, the many translations, docs and data are not looked at.
        """
        last = self._last
        if last.origin.was_overwritten() if last.origin else not last.files:
            last = self._open()
            self._is_settled, self._edits = last.origin is not None, None
        is_quiet = edits is not None and edits is self._edits
        found = _brought_up_to_date(last, purposes, reader, deadline, is_quiet)
        keep = keep and found.is_whole and bool(found.files)
        is_far = max(len(found.changed), len(found.keys)) > _FILES_IN_OVERLAY
        if is_far or (keep and not self._is_settled):
            found = self._stored(found.merged()) if keep else found.merged()
            self._is_settled = keep
        self._last, self._edits = found, edits
        return found

    def _open(self) -> Phrases:
        try:
            stored = ArrayFile(self._path, VERSION, mapped=self._mapped)
        except (OSError, ValueError):
            return Phrases()
        table = json.loads(bytes(stored.buffers["files"]))
        files = dict(zip(table, map(_File._make, table.values()), strict=True))
        keys = np.frombuffer(stored.buffers["keys"], np.uint64)
        return Phrases(files, (keys,), len(files), origin=stored)

    def _stored(self, phrases: Phrases) -> Phrases:
        """Mapped, so that its memory is the system's to share and to take back."""
        table = memoryview(json.dumps(phrases.files).encode())
        with suppress(OSError):  # A full disk, or on Windows a reader of the old file.
            write_arrays(self._path, VERSION, [("files", table), ("keys", phrases.keys[0].data)])
        stored = self._open()
        return stored if list(stored.files.items()) == list(phrases.files.items()) else phrases


def _brought_up_to_date(
    last: Phrases,
    purposes: Mapping[str, Purpose],
    reader: TextReader,
    deadline: Deadline | None,
    is_quiet: bool,
) -> Phrases:
    files: dict[str, _File] = {}
    new: list[Ints] = []
    changed, is_whole = set(last.changed), True
    for purpose, group in groupby(purposes, purposes.__getitem__):
        limit, room = LIMITS.get(purpose, (0, 0))
        trusted = last.files if is_quiet and purpose > Purpose.UNKNOWN else {}
        for path, stamp in _stamps(reader, list(group), trusted) if room else ():
            file = last.files.get(path)
            if not (file and stamp and stamp in (file.stamp, file.blob)):
                if deadline and deadline.is_over(len(new)):
                    is_whole = False
                    break
                if (data := reader.read(path, limit)) is None:
                    continue
                blob = reader.blob_id(data)
                if file is None or file.blob != blob:
                    text, number = readable_text(data, purpose), last.numbers + len(new)
                    hashes = phrases_of(path, text, purpose) if text else np.zeros(0, np.uint32)
                    new.append(hashes.astype(np.uint64) << 32 | number)
                    file = _File(stamp, blob, len(data), len(hashes), number)
                    changed.add(path)
                else:  # A new stamp is worth storing, or each process would read the file again.
                    file = file._replace(stamp=stamp)
                    changed.update([path] if stamp else ())
            files[path] = file
            if (room := room - max(file.size, _LEAST_BYTES)) <= 0:
                break
    keys, numbers = last.keys, last.numbers + len(new)
    if new:
        keys = (*keys, np.concatenate(new))
        keys[-1].sort()
    return Phrases(files, keys, numbers, frozenset(changed), last.origin, is_whole)


def _stamps(
    reader: TextReader, paths: list[str], trusted: Mapping[str, _File]
) -> Iterator[tuple[str, str]]:
    """A few at a time, since the room may run out long before the files do."""
    for start in range(0, len(paths), _FILES_AT_ONCE):
        some = paths[start : start + _FILES_AT_ONCE]
        known = {path: stamp for path in some if path in trusted and (stamp := trusted[path].stamp)}
        yield from reader.stamps(some, known).items()
