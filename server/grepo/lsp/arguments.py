"""The one JSON object that each command takes, checked; and replies, made fit to send."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from grepo_indexer.errors import InputError
from grepo_indexer.escapes import encodable
from grepo_indexer.runs.commands.launch import CONTRAST_SECONDS, TIME_LIMIT
from grepo_model.request import Request
from grepo_model.results import Localization

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_T = TypeVar("_T")
_SPELLED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")  # caf\xe9.py
# One string may stand for a list of one.
_LISTS = ("under", "exclude", "language", "queries", "entities")
_NEVER_GIVEN = ("command", "run")  # The server alone decides what a request runs.


@dataclass(frozen=True, slots=True)
class Where:
    repo: str | None = None


@dataclass(frozen=True, slots=True)
class Search(Request):
    run: None = None
    repo: str | None = None
    reveal: bool = False  # For a client that throws the reply away.


@dataclass(frozen=True, slots=True)
class RunOfFile(Request):
    issue: str = ""
    run: None = None
    file: str = field(kw_only=True)
    trusted: bool = False  # Never a setting, since a client may read those from the repository.
    python: str | None = None
    timeout: float = TIME_LIMIT
    contrast: float = CONTRAST_SECONDS
    reveal: bool = False

    def __post_init__(self) -> None:
        if not self.trusted:
            raise InputError("this would run the project's code: trust the workspace first")
        self.request((self.file,))  # So that a bad option is refused before any wait.

    def request(self, command: tuple[str, ...]) -> Request:
        options = {name: getattr(self, name) for name in argument_names(Request)}
        return Request(**options, command=command)


@dataclass(frozen=True, slots=True)
class RunOfTest(RunOfFile):
    line: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Reply(Localization):
    root: str
    ran: str | None = None


@dataclass(frozen=True, slots=True)
class Suspect:
    root: str
    path: str
    name: str


@dataclass(frozen=True, slots=True)
class SuspectAt(Suspect):
    at: str | None = None


@dataclass(frozen=True, slots=True)
class FileAt:
    root: str
    path: str
    at: str


@dataclass(frozen=True, slots=True)
class FileOfCommit(FileAt):
    old_path: str | None = None


def read_path(path: str) -> str:
    """A result's path, as it was before `sendable`."""
    if {"", ".", ".."} & set(path.split("/")) or "\0" in path:
        raise InputError(f"{path!r} is not a result's path: give it from the repository's root")
    return _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), path)


def argument_names(shape: type[Any]) -> list[str]:
    return [one.name for one in fields(shape) if one.name not in _NEVER_GIVEN]


def read_argument(shape: type[_T], given: object) -> _T:
    from pydantic import ValidationError

    known = argument_names(shape)
    if not isinstance(given, dict):
        raise InputError(f"the argument must be one JSON object, with some of {', '.join(known)}")
    if unknown := given.keys() - known:
        raise InputError(f"there is no argument {min(unknown)!r}: use {', '.join(known)}")
    values: dict[str, Any] = {
        key: [value] if key in _LISTS and isinstance(value, str) else value
        for key, value in sendable(given).items()
        if value is not None and (value != "" or key not in ("at", "good", "repo"))
    }
    if shape is Reply:  # Lua and Lisp drop a null.
        values.setdefault("commit", None)
        with suppress(LookupError, TypeError, AttributeError):  # The check below names the fault.
            for hunk in (hunk for commit in values["commits"] for hunk in commit["hunks"]):
                hunk.setdefault("old_path", None)
    try:
        checked: _T = _adapter(shape).validate_python(values)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        problem = first["msg"].replace("a valid tuple", "a list")
        raise InputError(f"cannot use the argument {place}: {problem.lower()}") from None
    return checked


def sendable(value: Any) -> Any:
    """Some clients give up at a lone surrogate, which a file name that is not UTF-8 has."""
    if isinstance(value, dict):
        return {key: sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [sendable(item) for item in value]
    return encodable(value) if isinstance(value, str) else value


@cache
def _adapter(shape: type[Any]) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(shape)
