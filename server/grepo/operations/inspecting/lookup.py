"""From a symbol as someone types it to a node or a variable, or to the nearest names."""

from collections.abc import Sequence
from posixpath import normpath

from rapidfuzz import fuzz, process

from grepo.operations.wording import split_symbol
from grepo_indexer.errors import InputError
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages.linker import Variable

_SUGGESTIONS = 3
_LEAST_SIMILARITY = 65


def find_symbol(snapshot: Snapshot, symbol: str) -> int | Variable:
    """Takes `PATH::NAME`, `PATH`, or a `NAME` that only one definition has."""
    path, rest = split_symbol(symbol)
    other, has_name, _ = symbol.partition("::")
    other = normpath(other)
    if has_name and other in snapshot.listing.other_paths and other not in snapshot.named:
        raise InputError(f"{other} is not parsed, so it has no names: give the path alone")
    if not path:
        path, separator, name = symbol.partition("::")
        if separator or "/" in symbol:
            raise _no_such_file(snapshot, path, name)
        return _find_name(snapshot, symbol, None)
    path, name = normpath(path), rest[2:]
    file = snapshot.file_numbers.get(path)
    if file is None:
        if _ending_in(snapshot, symbol) or _variables_ending_in(snapshot, symbol):
            return _find_name(snapshot, symbol, None)  # `Router.go` only looks like a file.
        raise _no_such_file(snapshot, path, name)
    name = name.replace("::", ".")  # As pytest writes it: tests/test_io.py::TestReader::test_read
    node = snapshot.lookup(file, name)
    return _find_name(snapshot, name, file) if node is None else node


def text_files_called(snapshot: Snapshot, name: str) -> list[str]:
    """`web/main.css`, for `main.css`."""
    return [path for path in snapshot.listing.other_paths if path.endswith(f"/{name}")]


def _find_name(snapshot: Snapshot, name: str, file: int | None) -> int | Variable:
    """The one whose qualified name ends in `name`, in a file or anywhere.

    Functions and classes come before variables, unless a file has a variable of just that name.
    """

    def is_here(node: int) -> bool:
        return file is None or bool(snapshot.file_of[node] == file)

    nodes, assigned = _ending_in(snapshot, name), _variables_ending_in(snapshot, name)
    here = [variable for variable in assigned if is_here(variable.owner)]
    exact = [one for one in here if file is not None and one.qualified(snapshot) == name]
    found: Sequence[int | Variable] = exact or [node for node in nodes if is_here(node)] or here
    if len(found) == 1:
        return found[0]
    if found:
        choices = _symbols(snapshot, found)
        raise InputError(f"{len(found):,} definitions are named {name}: choose one, like {choices}")
    if file is None and (paths := text_files_called(snapshot, name)):
        near = " or ".join(paths[:_SUGGESTIONS])
        raise InputError(f"{name} is not at the repository's root: did you mean {near}?")
    place = "this repository" if file is None else snapshot.paths[file]
    near = _symbols(snapshot, nodes or assigned or _near_names(snapshot, name, file))
    remedy = f"did you mean {near}?" if near else "name one as PATH::NAME"
    raise InputError(f"no function, class or variable {name!r} in {place}: {remedy}")


def _ending_in(snapshot: Snapshot, name: str) -> list[int]:
    """Source files come before tests."""
    nodes = snapshot.named.get(name.rpartition(".")[2], [])
    found = (node for node in nodes if f".{snapshot.names[node]}".endswith(f".{name}"))
    return sorted(found, key=lambda node: snapshot.roles[node])


def _variables_ending_in(snapshot: Snapshot, name: str) -> list[Variable]:
    last = name.rpartition(".")[2]
    named = Edges(snapshot).variables(last) if last.isidentifier() else {}
    found = (one for one in named if f".{one.qualified(snapshot)}".endswith(f".{name}"))
    return sorted(found, key=lambda variable: snapshot.roles[variable.owner])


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
    return InputError(f"no source file {path!r} in this repository: {remedy}")


def _near_paths(snapshot: Snapshot, path: str) -> list[str]:
    paths = (*snapshot.paths, *snapshot.listing.other_paths)
    if ending := [known for known in paths if known.endswith(f"/{path}")]:
        return ending[:_SUGGESTIONS]
    matches = process.extract(
        path, paths, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=_LEAST_SIMILARITY
    )
    return [known for known, _, _ in matches]


def _symbols(snapshot: Snapshot, found: Sequence[int | Variable]) -> str:
    return " or ".join(
        f"{snapshot.path(one.owner)}::{one.qualified(snapshot)}"
        if isinstance(one, Variable)
        else snapshot.symbol(one)
        for one in found[:_SUGGESTIONS]
    )
