"""Where in the repository each frame of an issue lies. In doubt, it lies nowhere."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import language_for
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.stacks import Fit, Frame
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.locating.sources import Sources

_MOST_FRAMES = 400
_NEARBY_LINES = 20
_FAR_LINES = 300  # More than another version moves a function by.


class Location(NamedTuple):
    path: str  # It may be a file that is not searched.
    node: int | None  # None in such a file, or if the function is no longer there.
    is_built: bool = False  # The frame is in what a build made of it, and has that file's line.


def locate_frames(
    corpus: Corpus, sources: Sources, tracebacks: Iterable[Iterable[Frame]]
) -> dict[Frame, Location]:
    distinct = list(dict.fromkeys(frame for frames in tracebacks for frame in frames))
    origins = {frame: corpus.paths.origin_of(frame.path) for frame in distinct[-_MOST_FRAMES:]}
    fits = {frame: _fits(corpus, (it or frame).path) for frame, it in origins.items()}
    doubtful = (found for found in fits.values() if list(found.values()) != [Fit.SURE])
    sources.load(path for found in doubtful for path in found)
    locator = _Locator(corpus.snapshot, sources)
    located = {
        frame: (locator.locate_built if origins[frame] else locator.locate)(frame, found)
        for frame, found in fits.items()
    }
    return {frame: location for frame, location in located.items() if location}


def _fits(corpus: Corpus, path: str) -> dict[str, Fit]:
    """Another package's file may have the same path inside it as one of ours."""
    fits = corpus.paths.fits(path)
    if fits and (language := language_for(next(iter(fits)))).installed_path(path):
        folders = language.installed_from(path, corpus.snapshot.manifests)
        if folders is not None:
            return {ours: fit for ours, fit in fits.items() if ours.startswith(tuple(folders))}
    return fits


class _Locator:
    def __init__(self, snapshot: Snapshot, sources: Sources) -> None:
        self._snapshot, self._sources = snapshot, sources

    def locate(self, frame: Frame, fits: dict[str, Fit]) -> Location | None:
        """Among several files the function's name decides, and then the line that is quoted."""
        found = [place for path, fit in fits.items() if (place := self._in(path, fit, frame))]
        if len(found) > 1:
            found = [place for place in found if _is_quoted(frame, self._lines(place))]
        elif not found and list(fits.values()) == [Fit.SURE]:
            found = [Location(path, None) for path in fits]
        return found[0] if len(found) == 1 else None

    def locate_built(self, frame: Frame, fits: dict[str, Fit]) -> Location | None:
        """By the function's name alone, if only one in these files has it."""
        numbers = self._snapshot.file_numbers
        found = [
            Location(path, node, is_built=True)
            for path in fits
            if path in numbers and _own_name(path, frame)
            for node in self._named(numbers[path], frame)
        ]
        if len(found) != 1 and len(fits) == 1:
            found = [Location(path, None, is_built=True) for path in fits]
        return found[0] if len(found) == 1 else None

    def _in(self, path: str, fit: Fit, frame: Frame) -> Location | None:
        file = self._snapshot.file_numbers.get(path)
        if file is None:
            return Location(path, None) if self._may_hold(path, fit, frame) else None
        nodes = self._named(file, frame)
        if frame.code and (len(nodes) > 1 or fit is not Fit.SURE):
            quoting = [n for n in nodes if _is_quoted(frame, self._lines(Location(path, n)))]
            nodes = quoting or (nodes if fit is Fit.SURE else [])
        elif fit is not Fit.SURE:  # The reporter's own `views` has a `get` too.
            is_named = fit is Fit.LIKELY and _own_name(path, frame).isidentifier()
            nodes = [n for n in nodes if is_named and self._distance(n, frame) <= _NEARBY_LINES]
        return Location(path, min(nodes, key=lambda n: self._distance(n, frame))) if nodes else None

    def _named(self, file: int, frame: Frame) -> list[int]:
        """By name first: the reporter's line numbers may be those of another version."""
        snapshot = self._snapshot
        qualified = _defined_name(snapshot.paths[file], frame)
        if qualified is None:
            node = snapshot.node_at(file, frame.line or 0)
            return [] if node is None else [node]
        owner, _, name = qualified.rpartition(".")
        if (owner or not name) and (node := snapshot.lookup(file, qualified)) is not None:
            return [node]
        if owner and name in language_for(snapshot.paths[file]).constructors:
            node = snapshot.lookup(file, owner)
            if node is not None and snapshot.kinds[node] == Kind.FUNCTION:
                return [node]  # A plain function may be a constructor.
        namesakes = snapshot.named.get(name, ())
        if found := [n for n in namesakes if snapshot.file_of[n] == file]:
            # A file that joins many has the name of one of them, and lines of its own.
            is_elsewhere = owner and any(snapshot.names[n] == qualified for n in namesakes)
            return [n for n in found if not is_elsewhere or self._distance(n, frame) <= _FAR_LINES]
        scopes = enumerate(snapshot.files[file].scopes, int(snapshot.modules[file]))
        return [  # It may be nested in a function.
            node
            for node, scope in scopes
            if snapshot.kinds[node] == Kind.FUNCTION and name in scope.bindings
        ]

    def _may_hold(self, path: str, fit: Fit, frame: Frame) -> bool:
        """For a file that is not parsed, and may not even be checked out."""
        lines, name = self._sources.of_file(path), _own_name(path, frame)
        if not lines:
            return fit is not Fit.DOUBTFUL
        if fit is not Fit.SURE and frame.code:
            return _is_quoted(frame, lines)
        if not name.isidentifier():
            return fit is Fit.SURE
        definers = "|".join(language_for(path).definers)
        defined = re.search(rf"\b(?:{definers}) +{name}\b", "\n".join(lines))
        return fit is not Fit.DOUBTFUL and defined is not None

    def _lines(self, place: Location) -> Iterable[str]:
        if place.node is None:
            return self._sources.of_file(place.path)
        return self._sources.of_node(place.node).values()

    def _distance(self, node: int, frame: Frame) -> int:
        line = frame.line or 0
        return min(
            max(first - line, line - last, 0) for first, last in self._snapshot.scope(node).spans
        )


def _defined_name(path: str, frame: Frame) -> str | None:
    reader = language_for(path).stack_reader()
    return reader.defined_name(frame.function or "") if reader else None


def _own_name(path: str, frame: Frame) -> str:
    return (_defined_name(path, frame) or "").rpartition(".")[2]


def _is_quoted(frame: Frame, lines: Iterable[str]) -> bool:
    """Some tools cut the line short, and a formatter may have changed its spaces and quotes."""

    def plain(code: str) -> str:
        return "".join(code.split()).replace("'", '"')

    quoted = plain(frame.code)
    return bool(quoted) and any(plain(line).startswith(quoted) for line in lines)
