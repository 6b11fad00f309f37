"""Whether agents can start our server as their configurations say.

Nothing is run: a project's file may be a stranger's.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from tomlkit.exceptions import TOMLKitError

from grepo.integrations.setup import jsonc, toml
from grepo.integrations.setup.clients import CLIENTS, SERVER
from grepo.integrations.setup.options import values_of

Verdict = tuple[Literal["ok", "off", "problem"], str]

_PATH_OPTIONS = ("--repo", "--model")
# `#!/venv/bin/python`; or as pip writes a path that is long or has a space, after `#!/bin/sh`.
_INTERPRETER = re.compile(rb"""#!/bin/sh\n'''exec' (?:["']([^"']+)|(\S+))|#! *(/\S+)""")


def check_entries(root: Path | None) -> Iterator[Verdict]:
    """Those in the project at `root`, and the user's own."""
    seen = set()
    for name, client in CLIENTS.items():
        files = {"project": root / client.project_file} if root else {}
        for scope, file in (files | {"user": client.user_file()}).items():
            if file not in seen and (entry := _entry(file, client.section)) is not None:
                seen.add(file)
                state, text = _judge(entry, root, f"grepo setup {name} --scope {scope} --write")
                yield state, f"{file} {text}"
    if not seen:
        yield "off", "to give an agent the MCP server, run `grepo setup`"


def _entry(file: Path, section: str) -> object:
    """None if the file has none. Anything but a dict says that it is malformed."""
    text = ""
    try:
        if os.path.isfile(file):
            text = file.read_text("utf-8-sig", "replace")
        return (toml if file.suffix == ".toml" else jsonc).parse(text).get(section, {}).get(SERVER)
    except (OSError, ValueError, TOMLKitError, RecursionError, AttributeError):
        return text if SERVER in text else None


def _judge(entry: Any, root: Path | None, setup: str) -> Verdict:
    if not isinstance(entry, dict):
        return "problem", "is malformed: correct it"
    if "url" in entry:
        return "ok", f"names {SERVER} by its URL, which is not tried"
    if not entry.get("command"):
        return "problem", f"gives {SERVER} no command: run `{setup}`"
    folder = root or Path.cwd()
    command = _expanded(entry["command"], folder)
    if "${" in command:
        return "off", f"starts {command}, which only its client can resolve"
    variables = entry["env"] if isinstance(entry.get("env"), dict) else {}
    path = _expanded(variables.get("PATH", os.environ.get("PATH", os.defpath)), folder)
    program = shutil.which(
        str(folder / command) if os.path.dirname(command) else command, path=path
    )
    if program is None:
        return "problem", f"starts {command}, which is not there or cannot be run: run `{setup}`"
    if (interpreter := _interpreter(program)) and not os.path.exists(interpreter):
        return "problem", (
            f"starts {command}, whose interpreter {interpreter} is not there: run `{setup}`"
        )
    arguments = entry["args"] if isinstance(entry.get("args"), list) else []
    for option in _PATH_OPTIONS:
        for value in values_of(option, [_expanded(word, folder) for word in arguments]):
            if "${" not in value and not os.path.exists(folder / os.path.expanduser(value)):
                return "problem", f"gives {option} {value}, which is not there: correct its args"
    return "ok", f"starts {command}"


def _expanded(word: object, folder: Path) -> str:
    """With the variables whose value is the same for the client as for us."""
    text = str(word).replace("${workspaceFolder}", str(folder))
    return text.replace("${userHome}", str(Path.home())).replace("\0", r"\0")


def _interpreter(program: str) -> str | None:
    """A script outlives the virtual environment that was moved, or the Python that was removed."""
    with suppress(OSError), open(program, "rb") as file:
        if found := _INTERPRETER.match(file.read(4096)):
            return os.fsdecode(found[1] or found[2] or found[3])
    return None
