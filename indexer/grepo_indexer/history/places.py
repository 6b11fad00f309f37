"""Between a snapshot's nodes and places, which outlive it."""

from collections.abc import Iterable

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place


def place_of(snapshot: Snapshot, node: int) -> Place:
    return Place(snapshot.path(node), snapshot.names[node])


def node_of(snapshot: Snapshot, place: Place) -> int | None:
    file = snapshot.file_numbers.get(place.path)
    return None if file is None else snapshot.lookup(file, place.name)


def nodes_of(snapshot: Snapshot, places: Iterable[Place]) -> list[int]:
    """Those that still exist."""
    return [node for place in places if (node := node_of(snapshot, place)) is not None]
