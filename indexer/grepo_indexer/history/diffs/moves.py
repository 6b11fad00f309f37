"""Which of the definitions that a commit adds are those that it removes, in another place.

Git's rename detection is not used: it knows only files, depends on settings, and would make a
partial clone fetch.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from posixpath import basename, commonprefix
from typing import NamedTuple

from grepo_indexer.languages import language_for
from grepo_indexer.languages.parsed import Kind

_ALIKE = 0.5  # The share of lines that a file or a definition keeps when it keeps its name.
_NEARLY_SAME = 0.7  # And when it does not.
_FEWEST_LINES = 3  # A shorter body, such as `pass`, says nothing of where it came from.
_MOST_PAIRS = 2500  # A larger group of namesakes is too ambiguous to be worth comparing.


class Place(NamedTuple):
    path: str
    name: str  # Qualified; empty for the module.


Texts = Mapping[Place, tuple[Kind, bytes]]


def find_moves(gone: Texts, new: Texts) -> dict[Place, Place]:
    """The origin of each new place that has one. The surest evidence is used first."""
    if not gone or not new:
        return {}
    matcher = _Matcher(gone, new)
    renamed = matcher.renamed_files()

    def file_of(place: Place) -> str:
        return renamed.get(place.path, place.path)

    matcher.pair(lambda place: (file_of(place), place.name), 0)
    matcher.pair(lambda place: place.name or None, _ALIKE)
    matcher.pair(lambda place: (file_of(place), _short(place)), _ALIKE)
    matcher.pair(lambda place: _short(place) or None, _ALIKE)
    matcher.pair(matcher.body, 0)
    matcher.pair(lambda place: file_of(place) if matcher.body(place) else None, _NEARLY_SAME)
    return matcher.origins


class _Matcher:
    def __init__(self, gone: Texts, new: Texts) -> None:
        self.origins: dict[Place, Place] = {}
        self._texts = {**gone, **new}
        self._gone, self._new = set(gone), set(new)
        self._lines: dict[Place, frozenset[bytes]] = {}

    def pair(self, key: Callable[[Place], Hashable], least: float) -> None:
        """Pairs places of one kind and key, most alike first. The key None pairs nothing."""
        groups: dict[Hashable, tuple[list[Place], list[Place]]] = defaultdict(lambda: ([], []))
        for side, places in enumerate((self._gone, self._new)):
            for place in places:
                if (found := key(place)) is not None:
                    groups[self._texts[place][0], found][side].append(place)
        for gone, new in groups.values():
            if len(gone) * len(new) <= _MOST_PAIRS:
                scored = ((self._likeness(old, place), old, place) for old in gone for place in new)
                for old, place in _best_pairs(scored, least):
                    self.origins[place] = old
                    self._gone.remove(old)
                    self._new.remove(place)

    def body(self, place: Place) -> frozenset[bytes] | None:
        """A definition's lines but its header, if enough are left to know it by."""
        if not place.name:
            return None
        headers = tuple(map(str.encode, language_for(place.path).header_starts))
        lines = frozenset(line for line in self._lines_of(place) if not line.startswith(headers))
        return lines if len(lines) >= _FEWEST_LINES else None

    def renamed_files(self) -> dict[str, str]:
        """The new path of each deleted file that lives on in an added one."""
        gone, new = self._whole_files(self._gone), self._whole_files(self._new)
        holders = defaultdict(list)
        for path, lines in new.items():
            for clue in _clues(path, lines):
                holders[clue].append(path)
        scored = []
        for old, lines in gone.items():
            found = (holders.get(clue, ()) for clue in _clues(old, lines))
            votes = Counter(path for paths in found if len(paths) <= 10 for path in paths)
            for path in sorted(votes, key=lambda path: (-votes[path], path))[:10]:
                scored.append((_share(lines, new[path]), Place(old, ""), Place(path, "")))
        return {old.path: place.path for old, place in _best_pairs(scored, _ALIKE)}

    def _whole_files(self, places: set[Place]) -> dict[str, frozenset[bytes]]:
        files: dict[str, set[bytes]] = {place.path: set() for place in places if not place.name}
        for place in places:
            if place.path in files:
                files[place.path] |= self._lines_of(place)
        return {path: frozenset(lines) for path, lines in files.items()}

    def _likeness(self, old: Place, new: Place) -> float:
        """Of the bodies, if the name has changed."""
        bodies = (self.body(old), self.body(new)) if _short(old) != _short(new) else (None, None)
        return _share(bodies[0] or self._lines_of(old), bodies[1] or self._lines_of(new))

    def _lines_of(self, place: Place) -> frozenset[bytes]:
        if place not in self._lines:
            self._lines[place] = frozenset(map(bytes.strip, self._texts[place][1].split(b"\n")[1:]))
        return self._lines[place]


def _clues(path: str, lines: frozenset[bytes]) -> Iterable[Hashable]:
    """What a file may share with its renamed self. An empty one has only the end of its path."""
    return basename(path), tuple(path.split("/")[-2:]), lines or None, *lines


def _best_pairs(
    scored: Iterable[tuple[float, Place, Place]], least: float
) -> Iterable[tuple[Place, Place]]:
    """Each place at most once. Ties go to the paths that end alike, and then by name."""
    taken: set[Place] = set()
    ranked = sorted(
        (-score, -len(commonprefix([old.path[::-1], new.path[::-1]])), old, new)
        for score, old, new in scored
        if score >= least
    )
    for *_, old, new in ranked:
        if old not in taken and new not in taken:
            taken |= {old, new}
            yield old, new


def _share(one: frozenset[bytes], other: frozenset[bytes]) -> float:
    return 2 * len(one & other) / (len(one) + len(other)) if one or other else 1.0


def _short(place: Place) -> str:
    return place.name.rpartition(".")[2]
