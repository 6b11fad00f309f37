"""Edges that were resolved ahead of time. Those of a file hold while all that they rest on does.

That is the file itself, and the `Linker.interface` of others, so an edit inside a function leaves
those of other files standing.

A query never stores them. It resolves what is missing or out of date, for the nodes that it needs.
"""

import hashlib
from array import array
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from functools import cache
from operator import attrgetter, ne
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from grepo_indexer.graph.offers import offers_in
from grepo_indexer.graph.segments.file_table import FileTable
from grepo_indexer.graph.segments.stored_part import VERSION
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import language_for
from grepo_indexer.languages.linker import Linker, Links
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.progress import Progress
from grepo_indexer.storage.array_files import ArrayFile, write_arrays

_FORMAT = 3  # Raise it when a linker gives anything else for the same files.
# `ends` cuts `targets` in three for each node. A target is a file and a position in it.
_COLUMNS = ("first_rows", "ends", "targets", "open_ends", "consulted_ends", "consulted")
_TEXTS = ("blobs", "interfaces")
_LOW = (1 << 32) - 1
_MOST_COMPARED = 40  # Edited files. Each takes about as long as the edges of a few nodes.


class Resolved(NamedTuple):
    links: Links
    inherited: tuple[int, ...]  # A class's ancestors, or the method that one overrides.


class _Linkers:
    def __init__(self, snapshot: Snapshot) -> None:
        self._paths = snapshot.paths
        self._of_family = cache(lambda family: family.linker(snapshot))

    def of(self, file: int) -> Linker:
        linker: Linker = self._of_family(language_for(self._paths[file]).family)
        return linker

    def interface(self, file: int) -> str:
        return _digest(ascii(self.of(file).interface(file)))[:24]


class StoredEdges:
    def __init__(self, snapshot: Snapshot, file: ArrayFile) -> None:
        self._file_of, self._modules = snapshot.file_of.data, snapshot.modules.data
        self._columns = {name: file.buffers[name].cast("q") for name in _COLUMNS}
        self._open = file.buffers["open"]
        self._known: dict[int, Resolved] = {}
        blobs, self._interfaces = (str(file.buffers[it], "ascii").split() for it in _TEXTS)
        self._edited = edited = np.fromiter(map(ne, blobs, _blobs(snapshot)), np.bool_)
        changed, files = edited.copy(), np.flatnonzero(edited[:-1]).tolist()
        if len(files) <= _MOST_COMPARED:
            linkers = _Linkers(snapshot)
            changed[files] = [linkers.interface(it) != self._interfaces[it] for it in files]
        changed[-1] = changed.any()
        self._calls_offers = None if changed[-1] else file.buffers["calls_offers"]
        stale = np.cumsum(np.append(0, changed[np.asarray(self._columns["consulted"])]))
        ends = np.asarray(self._columns["consulted_ends"])
        self.holds: list[bool] = ((np.diff(stale[ends]) == 0) & ~edited[:-1]).tolist()

    @classmethod
    def read(cls, snapshot: Snapshot, path: Path) -> Self | None:
        try:
            return cls(snapshot, ArrayFile(path, _version(snapshot), mapped=False))
        except (OSError, ValueError):
            return None

    def of(self, node: int) -> Resolved | None:
        if node not in self._known and self.holds[file := self._file_of[node]]:
            columns, modules = self._columns, self._modules
            row = columns["first_rows"][file] + node - modules[file]
            start, calls, reads, end = columns["ends"][3 * row : 3 * row + 4]
            nodes = tuple([modules[t >> 32] + (t & _LOW) for t in columns["targets"][start:end]])
            names = str(self._open[slice(*columns["open_ends"][row : row + 2])], "utf-8")
            still_open = tuple(names.split("\n")[:-1])
            links = Links(nodes[: calls - start], nodes[calls - start : reads - start], still_open)
            self._known[node] = Resolved(links, nodes[reads - start :])
        return self._known.get(node)

    def calls_no_offer(self, node: int) -> bool:
        """It is known only while no interface has changed, and so no node's number."""
        if self._calls_offers is None or self._edited[self._file_of[node]]:
            return False
        return not self._calls_offers[node]

    def interface(self, file: int) -> str | None:
        """Unless the file has been edited."""
        return None if self._edited[file] else self._interfaces[file]

    def consulted(self, file: int) -> list[int]:
        ends = self._columns["consulted_ends"]
        return list(self._columns["consulted"][ends[file] : ends[file + 1]])


def store_edges(snapshot: Snapshot, path: Path, progress: Progress) -> None:
    """Resolves the files whose stored edges do not hold."""
    earlier = StoredEdges.read(snapshot, path)
    if earlier and all(earlier.holds):
        return
    columns = {name: array("q", [0] * name.endswith("ends")) for name in _COLUMNS}
    names, file_of, modules = bytearray(), snapshot.file_of.data, snapshot.modules.data
    for done, (nodes, consulted) in enumerate(_resolve_files(snapshot, earlier), 1):
        columns["first_rows"].append(len(columns["open_ends"]) - 1)
        for links, inherited in nodes:
            for targets in (links.calls, links.reads, inherited):
                columns["targets"].extend(
                    file_of[t] << 32 | t - modules[file_of[t]] for t in targets
                )
                columns["ends"].append(len(columns["targets"]))
            names += "".join(f"{name}\n" for name in links.open).encode()
            columns["open_ends"].append(len(names))
        columns["consulted"].extend(consulted)
        columns["consulted_ends"].append(len(columns["consulted"]))
        progress("Resolving calls", done, len(snapshot.paths))
    buffers = {name: memoryview(column) for name, column in columns.items()}
    linkers, files = _Linkers(snapshot), range(len(snapshot.paths))
    interfaces = ((earlier and earlier.interface(it)) or linkers.interface(it) for it in files)
    for name, texts in zip(_TEXTS, (_blobs(snapshot), interfaces), strict=True):
        buffers[name] = memoryview(" ".join(texts).encode())
    buffers |= {"open": memoryview(names), "calls_offers": memoryview(_calling_offers(snapshot))}
    with suppress(OSError):
        write_arrays(path, _version(snapshot), buffers.items())


def _resolve_files(
    snapshot: Snapshot, earlier: StoredEdges | None
) -> Iterator[tuple[list[Resolved], list[int]]]:
    """Each file's nodes, and the positions in `_blobs` that they rest on."""
    watched = copy(snapshot)
    watched.files = files = _Watched(snapshot.files.pieces)
    files.seen = set()
    linkers, bounds = _Linkers(watched), [*snapshot.modules.tolist(), len(snapshot)]
    for file in range(len(snapshot.paths)):
        nodes, linker = range(bounds[file], bounds[file + 1]), linkers.of(file)
        if earlier and earlier.holds[file]:
            yield [found for node in nodes if (found := earlier.of(node))], earlier.consulted(file)
        elif linker.IS_LOCAL:
            linker.forget()
            files.seen = {file}
            yield [_resolve(linker, node) for node in nodes], sorted(files.seen)
        else:
            yield [_resolve(linker, node) for node in linker.sweep(nodes)], [len(snapshot.paths)]


def _calling_offers(snapshot: Snapshot) -> bytes:
    if not (offers := offers_in(snapshot)):
        return bytes(len(snapshot))
    nodes = _Linkers(snapshot).of(0).sweep(range(len(snapshot)))
    return bytes(map(offers.may_be_called_by, nodes))


def _resolve(linker: Linker, node: int) -> Resolved:
    if int(linker.snapshot.kinds[node]) == Kind.CLASS:
        return Resolved(linker.links(node), linker.lineage(node)[1:])
    overridden = linker.overridden(node)
    return Resolved(linker.links(node), () if overridden is None else (overridden,))


class _Watched(FileTable):
    seen: set[int]

    def __getitem__(self, file: Any) -> Any:
        self.seen.add(int(file))
        return super().__getitem__(file)


def _blobs(snapshot: Snapshot) -> list[str]:
    """Each file's. The last stands for everything: the manifests, and any of the others."""
    manifests = _digest(ascii(sorted(snapshot.listing.manifests.items())))
    return [*snapshot.files.listed("files", attrgetter("blobs")), manifests]


def _version(snapshot: Snapshot) -> str:
    """Any file that comes or goes may change what an import names."""
    paths = "\0".join((*snapshot.listing.source_roots, "", *snapshot.paths))
    return f"{VERSION}, edges {_FORMAT} of {_digest(paths)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
