"""A Python for a repository's tests, with the packages of its time, and a sandbox to run it in."""

import hashlib
import os
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from filelock import FileLock

from grepo_indexer.errors import GrepoError, InputError

BUNDLED = Path(__file__).with_name("environments.toml")
_FORMAT = 1
_EARLIEST = date(2020, 1, 1)  # Before that, few packages run on a Python that can be observed.
_LAST_FOR_OLD_PYTHON = date(2023, 1, 1)
_MEMORY = 4 << 30
# It has only its own loopback, and its processes end with it.
SANDBOX = (
    *("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"),
    *("prlimit", f"--as={_MEMORY}", "--core=0"),
    *("sh", "-c", 'ip link set lo up; "$@"; exit', "sandbox"),
)


@dataclass(frozen=True, slots=True)
class Needs:
    """What one repository's tests need."""

    requires: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    prelude: str = ""  # What the snippets in its issues take for granted.


def read_needs(path: Path) -> dict[str, Needs]:
    """By repository."""
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig"))
        if (found := tables.pop("format", _FORMAT)) != _FORMAT:
            raise InputError(f"{path} has format {found}, not {_FORMAT}: upgrade grepo-localizer")
        common = Needs(**tables.pop("default", {}))
        own = {name: Needs(**table) for name, table in tables.items()}
        return {
            name: Needs(common.requires + it.requires, common.env | it.env, it.files, it.prelude)
            for name, it in own.items()
        }
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot read the environments in {path} ({error}): correct it") from error


def check_sandbox() -> None:
    try:
        subprocess.run([*SANDBOX, "true"], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise GrepoError(
            "other projects' code runs only without a network, and that cannot be set up here: "
            "use Linux with user namespaces, util-linux and iproute2"
        ) from error


def environment_for(needs: Needs, day: date, folder: Path) -> Path:
    """One serves half a year of commits, with the packages that there were by its end."""
    until = max(date(day.year, 7, 1) if day.month < 7 else date(day.year + 1, 1, 1), _EARLIEST)
    python = "3.9" if until <= _LAST_FOR_OLD_PYTHON else "3.11"
    name = hashlib.sha256(" ".join(needs.requires).encode()).hexdigest()[:12]
    place = folder / f"{name}-{python}-{until}"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{place}.lock"):
        if not (place / "ready").exists():
            _uv("venv", "--clear", "--python", python, str(place))
            dated = ("--python", str(place), "--exclude-newer", str(until))
            _uv("pip", "install", *dated, "--", *needs.requires)
            (place / "ready").touch()
    return place


def variables(needs: Needs, environment: Path, checkout: Path, home: Path) -> dict[str, str]:
    """Nothing of ours is passed on but the path, so no token can be read."""
    roots = [checkout, *(checkout / name for name in ("src", "lib", "Lib"))]
    return {
        "PATH": os.pathsep.join([str(environment / "bin"), os.environ.get("PATH", os.defpath)]),
        "PYTHONPATH": os.pathsep.join(str(root) for root in roots if root.is_dir()),
        "PYTHONHASHSEED": "0",
        "LANG": "C.UTF-8",
        **dict.fromkeys(["HOME", "TMPDIR"], str(home)),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
        **needs.env,
    }


def _uv(*arguments: str) -> None:
    command = [sys.executable, "-m", "uv", "--quiet", "--no-config", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise InputError(f"its environment cannot be made: {' '.join(done.stderr.split())[:300]}")
