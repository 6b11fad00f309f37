"""Finds the project's own Python."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.launch import users_environment

_IN_ENVIRONMENT = ("bin/python", "Scripts/python.exe", "python.exe")
ACTIVE = ("VIRTUAL_ENV", "CONDA_PREFIX")
_IN_PROJECT = (".venv", "venv")
ON_PATH = ("python", "python3")
_PROBE = """
import sys
if sys.version_info < (3, 9): print("old")
else:
    import importlib.util
    print("ready" if importlib.util.find_spec("pytest") else "bare")
"""
EDITOR_REMEDY = "name the project's Python in GREPO's setting `python`"


class Python(NamedTuple):
    program: str
    has_pytest: bool

    def variables(self) -> dict[str, str]:
        """As after activating its environment, since a test may start the project's programs."""
        if shutil.which(os.path.basename(self.program)) == self.program:
            return users_environment()
        folders = filter(None, [os.path.dirname(self.program), os.environ.get("PATH")])
        return users_environment() | {"PATH": os.pathsep.join(folders)}


def project_python(chosen: str | None, root: Path, path: str) -> Python:
    """For an editor, which is seldom started in the environment of the file at `path`."""
    if chosen:
        from_root = root / os.path.expanduser(chosen)
        places = [str(from_root) if os.path.dirname(chosen) or os.path.isdir(from_root) else chosen]
    else:
        own = [str(root / up / name) for up in Path(path).parents for name in _IN_PROJECT]
        virtual, conda = (os.environ.get(name, "") for name in ACTIVE)
        places = [virtual, *own, conda, *ON_PATH]  # Conda's base is active in every shell.
    python = next(programs(filter(None, places)), None)
    if python is None:
        where = f"at {chosen}" if chosen else "on PATH"
        raise InputError(f"there is no Python {where}: {EDITOR_REMEDY}")
    answer = probe(python, root)
    if answer not in (b"ready", b"bare"):
        raise InputError(f"{python} is not a working Python 3.9 or later: {EDITOR_REMEDY}")
    return Python(python, answer == b"ready")


def programs(places: Iterable[str]) -> Iterator[str]:
    """Those that exist. A place is a program's name or path, or an environment's folder."""
    for place in places:
        path = os.path.expanduser(place)
        is_folder = place not in ON_PATH and os.path.isdir(path)
        candidates = [os.path.join(path, end) for end in _IN_ENVIRONMENT] if is_folder else [path]
        # Not their real paths: the Python of a virtual environment is a link.
        yield from map(os.path.abspath, filter(None, map(shutil.which, candidates)))


def probe(python: str, folder: Path) -> bytes:
    """`ready`, `bare` without pytest, `old`, or anything else if it does not work."""
    try:
        done = subprocess.run(
            [python, "-c", _PROBE], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return b""
    return b"".join(done.stdout.split()[-1:])
