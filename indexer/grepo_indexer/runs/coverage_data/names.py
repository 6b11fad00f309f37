"""What the files and contexts of a coverage.py data file are called in the repository."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.runs.traces.store import UNNAMED

# pytest-cov: `tests/test_io.py::TestReader::test_read[a|b]|run`, maybe after a static `py39|`.
_NODE_ID = re.compile(r"(?:[^|]*\|)?([^|]+?\.py)::([^[|]+)(\[.*\])?", re.DOTALL)
_INSTALLED = re.compile(r"^.*/(?:site|dist)-packages/")


def match_files(measured: Mapping[int, str], paths: Collection[str]) -> dict[int, str]:
    """The root that they were measured under is the one that explains most of them."""
    endings = _by_ending(paths)
    found: dict[int, str] = {}
    roots: defaultdict[str, dict[int, str]] = defaultdict(dict)
    for number, name in measured.items():
        name = name.replace("\\", "/")
        for ending in _endings(name):
            if ending in paths and not _INSTALLED.match(name):
                roots[name.removesuffix(ending)][number] = ending
        # An installed copy lacks `src/`; so may a relative path, measured in a subfolder.
        if len(alike := endings.get(_INSTALLED.sub("", name), [])) == 1:
            found[number] = alike[0]
    best = Counter({root: len(files) for root, files in roots.items()}).most_common(1)
    return found | (roots[best[0][0]] if best else {})


class Contexts:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._endings = _by_ending(snapshot.paths)

    def test(self, context: str) -> tuple[Place, str] | None:
        """The function and the case that it names, wherever the test runner's root folder was."""
        snapshot = self._snapshot
        for ending, name in _readings(context):
            for path in self._endings.get(ending, ()):
                node = self._function(snapshot.file_numbers[path], name)
                if node is not None:
                    node_id = _NODE_ID.match(context)
                    case = f"{path}::{node_id[2]}{node_id[3] or ''}" if node_id else UNNAMED
                    return Place(snapshot.path(node), snapshot.names[node]), case
        return None

    def _function(self, file: int, name: str) -> int | None:
        """An inherited method is sought in the classes that are named like the bases."""
        snapshot = self._snapshot
        owner, _, method = name.rpartition(".")
        start = snapshot.lookup(file, owner)
        owners = [] if start is None else [start]
        for node in owners:
            home = int(snapshot.file_of[node])
            found = snapshot.lookup(home, f"{snapshot.names[node]}.{method}".lstrip("."))
            if found is not None and snapshot.kinds[found] == Kind.FUNCTION:
                return found
            for base in snapshot.scope(node).bases:
                namesakes = snapshot.named.get(base.rpartition(".")[2], [])
                here = [other for other in namesakes if snapshot.file_of[other] == home]
                owners += [other for other in here or namesakes if other not in owners]
        return None


def _readings(context: str) -> Iterator[tuple[str, str]]:
    """How a file's path may end, and the qualified name in it."""
    if node_id := _NODE_ID.match(context):
        yield node_id[1], node_id[2].replace("::", ".")
        return
    # `test_function`: `tests.test_io.TestReader.test_read`
    parts = context.rpartition("|")[2].partition(".<locals>")[0].split(".")
    for cut in range(len(parts) - 1, 0, -1):
        for end in (".py", "/__init__.py"):
            yield "/".join(parts[:cut]) + end, ".".join(parts[cut:])


def _by_ending(paths: Collection[str]) -> dict[str, list[str]]:
    """Shortest first."""
    found = defaultdict(list)
    for path in sorted(paths, key=len):
        for ending in _endings(path):
            found[ending].append(path)
    return dict(found)


def _endings(path: str) -> list[str]:
    """`a/b.py` -> `a/b.py`, `b.py`"""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
