"""From a symbol as someone types it to a node, or to the nearest names."""

import re
from collections.abc import Sequence
from posixpath import normpath

from rapidfuzz import fuzz, process

from grepo_indexer.errors import InputError
from grepo_indexer.snapshot import Snapshot

_SUGGESTIONS = 3
_LEAST_SIMILARITY = 65
# pkg/io.py::Reader.read, pkg/io.py:133, pkg/io.py
_IN_FILE = re.compile(r"(?P<path>.+?\.py)(?:::(?P<name>.*)|:(?P<line>\d{1,9}))?", re.DOTALL)


def find_node(snapshot: Snapshot, symbol: str) -> int:
    """Takes `PATH::NAME`, `PATH:LINE`, `PATH`, or a `NAME` that only one node has."""
    typed = _IN_FILE.fullmatch(symbol)
    if typed is None:
        path, separator, name = symbol.partition("::")
        if separator or "/" in symbol:
            raise _no_such_file(snapshot, path, name)
        return _find_name(snapshot, symbol, None)
    path, name = normpath(typed["path"]), typed["name"] or ""
    file = snapshot.file_numbers.get(path)
    if file is None:
        raise _no_such_file(snapshot, path, name)
    if typed["line"]:
        node = snapshot.node_at(file, int(typed["line"]))
        if node is None:
            _, last = snapshot.span(int(snapshot.modules[file]))
            raise InputError(f"{path} has no line {typed['line']}: choose one from 1 to {last}")
        return node
    name = name.replace("::", ".")  # As pytest writes it: tests/test_io.py::TestReader::test_read
    node = snapshot.lookup(file, name)
    return _find_name(snapshot, name, file) if node is None else node


def _find_name(snapshot: Snapshot, name: str, file: int | None) -> int:
    """The one node whose qualified name ends in `name`, in a file or anywhere."""
    anywhere = _ending_in(snapshot, name)
    found = [node for node in anywhere if file is None or snapshot.file_of[node] == file]
    if len(found) == 1:
        return found[0]
    if found:
        choices = _symbols(snapshot, found)
        raise InputError(f"{len(found):,} definitions are named {name}: choose one, like {choices}")
    place = "this repository" if file is None else snapshot.paths[file]
    near = _symbols(snapshot, anywhere or _near_names(snapshot, name, file))
    remedy = f"did you mean {near}?" if near else "name one as PATH::NAME"
    raise InputError(f"no function or class {name!r} in {place}: {remedy}")


def _ending_in(snapshot: Snapshot, name: str) -> list[int]:
    """Source files come before tests."""
    nodes = snapshot.named.get(name.rpartition(".")[2], [])
    found = (node for node in nodes if f".{snapshot.names[node]}".endswith(f".{name}"))
    return sorted(found, key=lambda node: snapshot.roles[node])


def _near_names(snapshot: Snapshot, name: str, file: int | None) -> list[int]:
    """Compares as many parts as were typed: `raed` with `read`, not with `Reader.read`."""
    parts = name.count(".") + 1
    endings = {
        node: ".".join(qualified.split(".")[-parts:])
        for node, qualified in enumerate(snapshot.names)
        if qualified and (file is None or snapshot.file_of[node] == file)
    }
    matches = process.extract(
        name,
        endings,
        scorer=fuzz.ratio,
        processor=str.lower,
        limit=_SUGGESTIONS,
        score_cutoff=_LEAST_SIMILARITY,
    )
    return [node for _, _, node in matches]


def _no_such_file(snapshot: Snapshot, path: str, name: str) -> InputError:
    if why := snapshot.skipped.get(path):
        return InputError(f"{path} is not indexed, because it is {why}: open the file itself")
    near = _symbols(snapshot, _ending_in(snapshot, name)) or " or ".join(
        _near_paths(snapshot, path)
    )
    remedy = f"did you mean {near}?" if near else "give its path from the repository's root"
    return InputError(f"no Python file {path!r} in this repository: {remedy}")


def _near_paths(snapshot: Snapshot, path: str) -> list[str]:
    if ending := [known for known in snapshot.paths if known.endswith(f"/{path}")]:
        return ending[:_SUGGESTIONS]
    matches = process.extract(
        path, snapshot.paths, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=_LEAST_SIMILARITY
    )
    return [known for known, _, _ in matches]


def _symbols(snapshot: Snapshot, nodes: Sequence[int]) -> str:
    return " or ".join(snapshot.symbol(node) for node in nodes[:_SUGGESTIONS])
