"""A symbol as its own language writes it, in the forms that `find_symbol` takes."""

import os
import re
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from grepo.operations.inspecting.lookup import find_symbol, text_files_called
from grepo.operations.wording import split_lines, split_symbol
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import without_suffix
from grepo_indexer.languages.linker import Variable

_MOST_CHARACTERS = 500
_MOST_FILES = 100  # That are tried.
# What is no part of a name: read(int, String), Reader<T>, Cache[K]
_BRACKETS = re.compile(
    r"(?<=[\w>\]])\([^()]{0,200}\)\Z|(?<=\w)(?:<[^<>]{0,200}>|\[[^\[\]]{1,200}\])"
)
# Reader::read, a.b.C#m, Outer$Inner, io.(*Reader).Read, Reader.prototype.read, shop/io.Read
_JOINT = re.compile(r"\.prototype\.|::|\.?\(\*?(?=\w+\)\.)|\)\.|(?<=\w)[#$](?=\w)|[./]")


def find_as_written(snapshot: Snapshot, symbol: str) -> int | Variable:
    try:
        return find_symbol(snapshot, symbol)
    except InputError as error:
        if len(symbol) > _MOST_CHARACTERS:
            raise
        refusal = error
    path, rest = split_symbol(symbol)
    parts = _parts(rest if path else symbol)
    if path and parts:
        return find_symbol(snapshot, f"{path}::{'.'.join(parts)}")
    if parts in ([], [symbol]) or symbol.partition(":")[0] in snapshot.listing.other_paths:
        raise refusal
    with suppress(InputError):
        return find_symbol(snapshot, ".".join(parts))
    if (found := _in_named_file(snapshot, parts)) is not None:
        return found
    if "/" in symbol or text_files_called(snapshot, symbol.partition("::")[0]):
        raise refusal
    return find_symbol(snapshot, ".".join(parts[-2:]))  # A crate or a namespace may be in no path.


def from_root(symbol: str, repository: Repository) -> str:
    """Agents hold absolute paths. One that leads outside is kept, and matches no file."""
    typed = split_symbol(symbol)[0] or split_lines(symbol)[0]
    if os.path.isabs(typed) and "\0" not in typed:
        path = Path(os.path.realpath(typed))
        if path.is_relative_to(repository.root):
            relative = path.relative_to(repository.root).as_posix()
            if repository.holds(relative):
                return relative + symbol[len(typed) :]
    return symbol


def _parts(name: str) -> list[str]:
    while (bare := _BRACKETS.sub("", name)) != name:
        name = bare
    return list(filter(None, _JOINT.split(name)))


def _in_named_file(snapshot: Snapshot, parts: list[str]) -> int | Variable | None:
    """Takes the first parts for a file or a folder. The path that has the most of them wins."""
    places = {path: without_suffix(path).split("/") for path in snapshot.paths}
    tries = [
        (-len(set(parts).intersection(place)), path, ".".join(parts[cut:]))
        for cut in range(1, len(parts))
        for path, place in places.items()
        if parts[cut - 1] in place[-2:]
    ]
    for _, equals in groupby(sorted(tries)[:_MOST_FILES], key=lambda one: one[0]):
        found = {}
        for _, path, name in equals:
            with suppress(InputError):
                one = find_symbol(snapshot, f"{path}::{name}")
                own = one.qualified(snapshot) if isinstance(one, Variable) else snapshot.names[one]
                if own == name:
                    found[f"{path}::{name}"] = one
        if len(found) > 1:
            raise InputError(f"several files define it: choose one, like {' or '.join(found)}")
        if found:
            return found.popitem()[1]
    return None
