"""A symbol as its own language writes it, in the forms that the engine takes."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from itertools import groupby
from pathlib import Path

from grepo.operations.replies import Symbol
from grepo.operations.wording import split_symbol
from grepo_indexer.errors import InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import language_of, without_suffix

_MOST_CHARACTERS = 500
_MOST_FILES = 100  # That are tried.
# The column of src/io.rs:12:5
_COLUMN = re.compile(r"(?<=\d):\d{1,9}\Z")
# What is no part of a name: read(int, String), Reader<T>, Cache[K]
_BRACKETS = re.compile(
    r"(?<=[\w>\]])\([^()]{0,200}\)\Z|(?<=\w)(?:<[^<>]{0,200}>|\[[^\[\]]{1,200}\])"
)
# Reader::read, a.b.C#m, Outer$Inner, io.(*Reader).Read, Reader.prototype.read, shop/io.Read
_JOINT = re.compile(r"\.prototype\.|::|\.?\(\*?(?=\w+\)\.)|\)\.|(?<=\w)[#$](?=\w)|[./]")


def inspect_as_written(
    symbol: str, repository: Repository, at: str | None, inspect: Callable[[str], Symbol]
) -> Symbol:
    symbol = _from_root(symbol, repository)
    try:
        return inspect(symbol)
    except InputError as error:
        if len(symbol) > _MOST_CHARACTERS:
            raise
        refusal = error
    path, rest = split_symbol(_COLUMN.sub("", symbol) if symbol.count(":") == 2 else symbol)
    if path and not rest:
        raise refusal
    if path:
        return inspect(f"{path}::{'.'.join(_parts(rest))}" if rest[:2] == "::" else path + rest)
    parts = _parts(symbol)
    if parts in ([], [symbol]) or symbol.partition(":")[0] in (paths := _paths(repository, at)):
        raise refusal
    with suppress(InputError):
        return inspect(".".join(parts))
    if found := _in_named_file(parts, paths, inspect):
        return found
    if "/" in symbol:
        raise refusal
    return inspect(".".join(parts[-2:]))  # A crate or a namespace may be in no path.


def _parts(name: str) -> list[str]:
    while (bare := _BRACKETS.sub("", name)) != name:
        name = bare
    return list(filter(None, _JOINT.split(name)))


def _in_named_file(
    parts: list[str], paths: list[str], inspect: Callable[[str], Symbol]
) -> Symbol | None:
    """Takes the first parts for a file or a folder. The path that has the most of them wins."""
    places = {path: without_suffix(path).split("/") for path in paths if language_of(path)}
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
                if (one := inspect(f"{path}::{name}")).name == name:
                    found[f"{path}::{name}"] = one
        if len(found) > 1:
            raise InputError(f"several files define it: choose one, like {' or '.join(found)}")
        if found:
            return found.popitem()[1]
    return None


def _paths(repository: Repository, at: str | None) -> list[str]:
    if at or repository.bare:
        return list(repository.tree(repository.resolve(at or "HEAD")))
    return list(filter(repository.holds, worktree.list_names(repository).paths))


def _from_root(symbol: str, repository: Repository) -> str:
    """Agents hold absolute paths. One that leads outside is kept, and matches no file."""
    typed = split_symbol(symbol)[0] or symbol
    if os.path.isabs(typed) and "\0" not in typed:
        path = Path(os.path.realpath(typed))
        if path.is_relative_to(repository.root):
            relative = path.relative_to(repository.root).as_posix()
            if repository.holds(relative):
                return relative + symbol[len(typed) :]
    return symbol
