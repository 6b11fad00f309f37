"""What a set of changed files did to their definitions."""

from collections.abc import Iterable
from enum import IntFlag
from typing import NamedTuple

from grepo_indexer.history.diffs.moves import Place, find_moves
from grepo_indexer.languages.outline import Outline
from grepo_indexer.languages.parsed import Kind


class How(IntFlag):
    ADDED = 1
    EDITED = 2
    MOVED = 4  # To another file or another name, with or without an edit.
    REMOVED = 8


class Change(NamedTuple):
    place: Place
    kind: Kind
    how: How
    origin: Place | None = None  # Where it was moved from.


FilePair = tuple[str, Outline | None, Outline | None]
"""A path, and its content before and after: None where there is no such file."""


def compare(files: Iterable[FilePair]) -> list[Change]:
    """Ordered by place."""
    changes = []
    gone: dict[Place, tuple[Kind, bytes]] = {}
    new: dict[Place, tuple[Kind, bytes]] = {}
    for path, *outlines in files:
        before, after = (found or Outline() for found in outlines)
        for name, text in after.texts.items():
            earlier = before.texts.get(name)
            if earlier is None:
                new[Place(path, name)] = after.kinds[name], after.text(name)
            elif earlier != text and before.text(name) != after.text(name):
                changes.append(Change(Place(path, name), after.kinds[name], How.EDITED))
        for name in before.texts.keys() - after.texts.keys():
            gone[Place(path, name)] = before.kinds[name], before.text(name)
    for place, origin in find_moves(gone, new).items():
        (kind, after_move), (_, before_move) = new.pop(place), gone.pop(origin)
        how = How.MOVED if after_move == before_move else How.MOVED | How.EDITED
        changes.append(Change(place, kind, how, origin))
    changes += [Change(place, kind, How.ADDED) for place, (kind, _) in new.items()]
    changes += [Change(place, kind, How.REMOVED) for place, (kind, _) in gone.items()]
    return sorted(changes, key=lambda change: change.place)
