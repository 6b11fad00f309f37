"""The options of `grepo mcp` in a client's entry. Setup sets two, and the rest are the user's."""

import os
from pathlib import Path
from typing import Any

from grepo.integrations.setup.clients import SERVER, Client, check_is_project
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import real_path

_OUR_STARTS = (["mcp"], ["-m", "grepo", "mcp"], ["-P", "-m", "grepo", "mcp"])


def options_in(entry: dict[str, Any], file: Path) -> list[str]:
    """What follows `mcp` in the entry that a client has."""
    words = entry.get("args", [])
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise InputError(
            f"in {file}, the `args` of {SERVER} must be a list of strings: "
            "correct them, and run this again"
        )
    for start in _OUR_STARTS:
        if words[: len(start)] == start:
            return words[len(start) :]
    if words:
        raise InputError(
            f"{file} starts {SERVER} through another program, whose arguments would be lost: "
            "edit that entry yourself, or remove it and run this again"
        )
    return []


def with_folder(
    options: list[str], client: Client, named: Path | None, project: Path | None
) -> list[str]:
    """`named` is what `--repo` gave to setup. `project` is None for a user's server."""
    folders = values_of("--repo", options)
    if named:
        return with_value("--repo", str(named), options)
    if project is None:
        return options if folders else [*options, *client.options_for_open_project()]
    if any(_leads_into(project, folder) for folder in folders):
        return options
    check_is_project(project)
    return with_value("--repo", str(project), options)


def with_value(name: str, value: str, options: list[str]) -> list[str]:
    """It takes the place of the first value, unless it is among them. `--repo` may have several."""
    if value in values_of(name, options):
        return options
    if not (places := _places(name, options)):
        return [*options, name, value]
    at, lead = places[0]
    return [*options[:at], lead + value, *options[at + 1 :]]


def _leads_into(project: Path, folder: str) -> bool:
    """Only the client knows where its `${variable}` leads, so that is taken on trust."""
    path = real_path(folder, project)
    return "${" in folder or (os.path.isdir(path) and path.is_relative_to(project))


def values_of(name: str, options: list[str]) -> list[str]:
    return [options[at].removeprefix(lead) for at, lead in _places(name, options)]


def _places(name: str, options: list[str]) -> list[tuple[int, str]]:
    """The word that holds each value, and what precedes it there: `--repo a`, `--repo=b`."""
    return [
        (at, "" if options[at - 1 : at] == [name] else f"{name}=")
        for at, word in enumerate(options)
        if options[at - 1 : at] == [name] or word.startswith(f"{name}=")
    ]
