"""Many parsed files as a few long arrays, with all that can be derived from each file alone."""

import hashlib
import os
import zlib
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Bools, Ints, offsets, ranges
from grepo_indexer.graph.segments.grouping import fold, name_hashes
from grepo_indexer.languages import Role, language_for, module_of, role_of
from grepo_indexer.languages.parsed import NODE, OFFERED, POSTING, Field, Kind, Mark, ParsedFile
from grepo_indexer.storage.array_files import ArrayFile
from grepo_indexer.terms import phrase_hashes, tokenize_each
from grepo_indexer.workers import ahead

# Raise it when a column, a file's role or what counts as a test is no longer what it was.
FORMAT = 2
_FILE = np.dtype([("clean", "?"), ("mentions_tests", "?"), ("may_offer", "?"), ("role", "u1")])
_LENGTHS = np.dtype([("all", "<i4"), ("code", "<i4"), ("name", "<i4")])  # In terms.
# The fields that each sorted column of terms is about, and whether only in test code.
_TERMS: dict[str, tuple[int, bool]] = {
    "terms": (0xFFFF, False),
    "calls": (Field.CALL, False),
    "test_calls": (Field.CALL, True),
    "test_names": (Field.NAME | Field.OWNER, True),
}
_COUNTED = ("nodes", "postings", "words", "scopes", "path_terms", "stem_terms")
# Each column's type, and what it has a row for. A sorted column has that row in its low 32 bits.
_COLUMNS: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(["paths", "blobs", "names"], ("u1", "text")),
    **{f"{level}_starts": ("<i8", "bounds") for level in _COUNTED},
    "files": (_FILE, "files"),
    "nodes": (NODE, "nodes"),
    "roles": ("u1", "nodes"),
    "tests": ("?", "nodes"),
    "lengths": (_LENGTHS, "nodes"),
    "place_keys": ("<i8", "nodes"),
    "name_hashes": ("<u4", "nodes"),  # Of the last part of each name,
    "folded_hashes": ("<u4", "nodes"),  # and of that once it is folded.
    "postings": (POSTING, "postings"),
    "words": ("<u4", "words"),
    "word_fields": ("u1", "words"),
    "scopes": ("u1", "scopes"),
    "path_terms": ("<u4", "path_terms"),
    "stem_terms": ("<u4", "stem_terms"),
    **dict.fromkeys(_TERMS, ("<u8", "postings")),
    **dict.fromkeys(["pairs", "triples"], ("<u8", "words")),
}
TYPES = {name: np.dtype(kind) for name, (kind, _) in _COLUMNS.items()}
LEVELS = {name: level for name, (_, level) in _COLUMNS.items()}


@lru_cache(maxsize=1 << 16)
def path_key(path: str) -> int:
    """With a name's CRC, it is the key by which history knows a definition."""
    return int.from_bytes(hashlib.blake2b(os.fsencode(path), digest_size=8).digest()) >> 1


class Segment:
    """Its files are in path order, and never change. A column that it lacks is derived on use."""

    def __init__(
        self, buffers: Mapping[str, bytes | memoryview], origin: ArrayFile | None = None
    ) -> None:
        self.origin = origin
        self._columns = {name: np.frombuffer(data, TYPES[name]) for name, data in buffers.items()}
        self.paths, self.blobs = self._texts("paths"), self._texts("blobs")
        self.opened: dict[int, ParsedFile] = {}

    @classmethod
    def pack(
        cls, files: Mapping[str, ParsedFile], blobs: Mapping[str, str], role: Role | None = None
    ) -> Self:
        """With a `role`, all have that one, whatever their paths say."""
        paths = sorted(files)
        parsed = [files[path] for path in paths]
        parts: dict[str, list[bytes | memoryview]] = {
            "nodes": [file.node_bytes for file in parsed],
            "postings": [file.posting_bytes for file in parsed],
            "words": [file.word_bytes for file in parsed],
            "scopes": [file.scope_json.encode() for file in parsed],
        }
        buffers = {name: b"".join(pieces) for name, pieces in parts.items()}
        for name, pieces in parts.items():
            counts = np.fromiter(map(len, pieces), np.int64) // TYPES[name].itemsize
            buffers[f"{name}_starts"] = offsets(counts).tobytes()
        modules = list(map(module_of, paths))
        stems = [module.rpartition("/")[2] for module in modules]
        for name, texts in (("path_terms", modules), ("stem_terms", stems)):
            terms, owners = tokenize_each(texts)
            buffers[name] = terms.tobytes()
            buffers[f"{name}_starts"] = offsets(np.bincount(owners, minlength=len(paths))).tobytes()
        rows = [
            (
                file.clean,
                "test" in file.scope_json,
                f'"{OFFERED}' in file.scope_json,
                role_of(path) if role is None else role,
            )
            for path, file in zip(paths, parsed, strict=True)
        ]
        return cls(
            buffers
            | {
                "paths": _joined(paths),
                "blobs": _joined([blobs[path] for path in paths]),
                "names": _joined([file.name_lines.replace("\n", "\0") for file in parsed]),
                "files": np.array(rows, _FILE).tobytes(),
                "word_fields": b"".join(file.word_field_bytes for file in parsed),
            }
        )

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, column: str) -> NDArray[Any]:
        if column not in self._columns:
            self._columns[column] = _DERIVED[column](self)
        return self._columns[column]

    def columns(self) -> Iterator[tuple[str, memoryview]]:
        """All of them, without keeping those that it has to derive.

        NumPy sorts without the interpreter's lock, so the next is derived while one is written.
        """

        def column(name: str) -> tuple[str, memoryview]:
            values = self._columns[name] if name in self._columns else _DERIVED[name](self)
            return name, values.view("u1").data

        with ThreadPoolExecutor(2) as threads:  # More would hold more columns at once.
            yield from ahead(threads, column, _COLUMNS, 1)

    def starts(self, level: str) -> Ints:
        """Each file's first row, and the end of the last."""
        return np.arange(len(self) + 1) if level == "files" else self[f"{level}_starts"]

    @cached_property
    def names(self) -> list[str]:
        return self._texts("names")

    def _texts(self, column: str) -> list[str]:
        return self[column].tobytes().decode(errors="surrogatepass").split("\0")[:-1]

    def file(self, number: int) -> ParsedFile:
        if number not in self.opened:
            self.opened[number] = self.unpack(number)
        return self.opened[number]

    def unpack(self, number: int) -> ParsedFile:
        def rows(column: str) -> slice:
            return slice(*self.starts(LEVELS[column])[number : number + 2].tolist())

        def view(column: str) -> memoryview:
            return self[column][rows(column)].view("u1").data

        columns = ("nodes", "postings", "words", "word_fields", "scopes")
        nodes, postings, words, fields, scopes = map(view, columns)
        clean, names = bool(self["files"]["clean"][number]), "\n".join(self.names[rows("nodes")])
        return ParsedFile(clean, names, nodes, postings, words, fields, str(scopes, "utf-8"))

    def belong_in(self, column: str, rows: Ints | slice = slice(None)) -> Bools:
        """Which of these postings a sorted column of terms has."""
        fields, in_tests = _TERMS[column]
        chosen: Bools = self["postings"]["fields"][rows] & int(fields) > 0
        if in_tests:
            chosen &= np.repeat(self["roles"] == Role.TEST, self["nodes"]["postings"])[rows]
        return chosen


def _joined(texts: list[str]) -> bytes:
    return "\0".join([*texts, ""]).encode(errors="surrogatepass")


def _per_node(segment: Segment, by_file: Ints) -> Ints:
    return np.repeat(by_file, np.diff(segment.starts("nodes")))


def _name_hashes(spelled: Callable[[str], str], segment: Segment) -> Ints:
    return name_hashes([spelled(name.rpartition(".")[2]) for name in segment.names])


def _roles(segment: Segment) -> Ints:
    roles = _per_node(segment, segment["files"]["role"])
    is_generated = segment["nodes"]["traits"] & int(Mark.GENERATED) > 0
    roles[is_generated & (roles != Role.TEST)] = Role.VENDORED
    roles[segment["nodes"]["traits"] & int(Mark.TEST_CODE | Mark.TEST) > 0] = Role.TEST
    return roles


def _tests(segment: Segment) -> Bools:
    nodes, rules = segment["nodes"], [language_for(path).is_test_name for path in segment.paths]
    tests = (segment["roles"] == Role.TEST) & (nodes["kind"] == Kind.FUNCTION)
    files = _per_node(segment, np.arange(len(segment)))[tests].tolist()
    names = (segment.names[node].rpartition(".")[2] for node in np.flatnonzero(tests).tolist())
    tests[tests] = [rules[file](name) for file, name in zip(files, names, strict=True)]
    return np.asarray(tests | (nodes["traits"] & int(Mark.TEST) > 0))


def _lengths(segment: Segment) -> NDArray[np.void]:
    postings, bounds = segment["postings"], offsets(segment["nodes"]["postings"])
    lengths = np.zeros(len(bounds) - 1, _LENGTHS)
    lengths["all"] = np.diff(offsets(postings["count"])[bounds])
    lengths["code"] = np.diff(offsets(postings["in_code"])[bounds])
    lengths["name"] = np.diff(offsets(postings["fields"] & int(Field.NAME) > 0)[bounds])
    return lengths


def _place_keys(segment: Segment) -> Ints:
    paths = _per_node(segment, np.array(list(map(path_key, segment.paths)), np.int64))
    return paths ^ np.fromiter(map(zlib.crc32, map(str.encode, segment.names)), np.int64)


def _sorted_terms(column: str, segment: Segment) -> Ints:
    return _sorted(segment["postings"]["term"], segment.belong_in(column))


def _sorted_phrases(length: int, segment: Segment) -> Ints:
    """Those that lie within one node."""
    hashes, counts = phrase_hashes(segment["words"], length), segment["nodes"]["words"]
    too_late = np.minimum(counts, length - 1)
    is_inside = np.ones(len(segment["words"]), np.bool_)
    is_inside[ranges(offsets(counts)[1:] - too_late, too_late)] = False
    return _sorted(hashes, is_inside[: len(hashes)])


def _sorted(hashes: Ints, chosen: Bools) -> Ints:
    keys = np.flatnonzero(chosen).astype("<i8", copy=False).view("<u8")
    keys.view("<u4")[1::2] = hashes[chosen]
    keys.sort()
    return keys


_DERIVED: dict[str, Callable[[Segment], NDArray[Any]]] = {
    "name_hashes": partial(_name_hashes, str),
    "folded_hashes": partial(_name_hashes, fold),
    "roles": _roles,
    "tests": _tests,
    "lengths": _lengths,
    "place_keys": _place_keys,
    **{column: partial(_sorted_terms, column) for column in _TERMS},
    "pairs": partial(_sorted_phrases, 2),
    "triples": partial(_sorted_phrases, 3),
}
