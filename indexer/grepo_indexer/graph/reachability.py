"""The tests that lead to a node through a few calls."""

from collections import deque

from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.linker import Users
from grepo_indexer.languages.parsed import Kind

_ENOUGH_TESTS = 5
_MOST_CALLS = 3
_MOST_SEARCHES = 12  # Each one looks through all files.


def reaching_tests(edges: Edges, target: int, direct: Users) -> list[int]:
    """Nearest first, and of equally near ones those named after it. `direct` are its users."""
    snapshot = edges.snapshot
    calls = {target: 0}
    tests: list[int] = []
    waiting = deque([target])
    for _ in range(_MOST_SEARCHES):
        if not waiting or len(tests) >= _ENOUGH_TESTS:
            break
        node = waiting.popleft()
        for user in _sure(snapshot, node, direct if node == target else edges.users(node)):
            if user not in calls and snapshot.kinds[user] == Kind.FUNCTION:
                calls[user] = calls[node] + 1
                if snapshot.is_test(user):
                    tests.append(user)
                elif calls[user] < _MOST_CALLS:
                    waiting.append(user)
    name = snapshot.own_name(target).strip("_").lower()
    return sorted(tests, key=lambda test: (calls[test], name not in snapshot.names[test].lower()))


def _sure(snapshot: Snapshot, node: int, found: Users) -> list[int]:
    """A receiver of unknown type counts if the repository has no other method of that name."""
    is_unique = len(snapshot.named.get(snapshot.own_name(node), ())) == 1
    return [*found.callers, *found.readers, *(found.possible_callers if is_unique else ())]
