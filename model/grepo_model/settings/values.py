"""The settings, and what each may hold."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import urlsplit

from grepo_indexer.errors import InputError

Device = Literal["auto", "cpu", "cuda"]
Pooling = Literal["mean", "cls", "last", "max"]
DEVICES: tuple[Device, ...] = get_args(Device)
# What `thorough` brings, where no source says otherwise.
THOROUGH_ENCODER, THOROUGH_LENGTH = "ibm-granite/granite-embedding-small-english-r2", 192
FOR_THOROUGH = {"encoder": THOROUGH_ENCODER, "encoder_length": THOROUGH_LENGTH}

_OFF = ("", "none")
_TRUTHS = {"true": True, "yes": True, "on": True, "1": True}
_TRUTHS |= {"false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True, slots=True)
class Settings:
    """The defaults need no download, no key and no GPU. The manual has each one's meaning."""

    exclude: tuple[str, ...] = ()
    source_roots: tuple[str, ...] = ()
    model: Path | None = None
    thorough: bool = False  # The encoder then reads only the leading candidates.
    encoder: str | None = None  # An absolute path, or a name on Hugging Face.
    encoder_length: int = 96
    encoder_pooling: Pooling | None = None
    encoder_query_prefix: str | None = None
    encoder_code_prefix: str | None = None
    llm: str | None = None  # The same; or with `llm_url`, the name that the endpoint knows it by.
    llm_url: str | None = None
    llm_key: str | None = field(default=None, repr=False)
    llm_context: int = 4096
    llm_timeout: float = 60.0
    rerank: bool = False
    device: Device = "auto"

    @property
    def has_local_llm(self) -> bool:
        return bool(self.llm) and not self.llm_url


def checked(name: str, value: object) -> Any:
    """Also takes a value as text, as the environment has it. A ValueError says what to write."""
    return _CHECKS[name](value)


def placed(name: str, folder: Path) -> str:
    """A model's path made absolute. A name on Hugging Face stays."""
    path = folder / os.path.expanduser(name)
    parts = name.split("/")
    is_named = len(parts) > 2 if name.lower().endswith((".gguf", ".onnx")) else len(parts) == 2
    if not is_named or name.startswith((".", "~")) or os.path.isabs(name):
        return os.path.abspath(path)
    if os.path.exists(path):  # A repository could put its own model under a well-known name.
        raise InputError(
            f"{name} is both a path and a name on Hugging Face: "
            f"write ./{name} for the path, or move {os.path.abspath(path)}"
        )
    return name


def _text(value: object) -> str:
    if not isinstance(value, str | os.PathLike) or "\0" in (text := os.fspath(value)):
        raise ValueError("write text, in quotes")
    return str(text)


def _name(value: object) -> str | None:
    text = "" if value is False else _text(value).strip()
    return None if text.lower() in _OFF else text


def _texts(value: object) -> tuple[str, ...]:
    items = value.split(",") if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ValueError('write a list of paths, such as ["src", "lib"]')
    return tuple(filter(None, (_text(item).strip() for item in items)))


def _globs(value: object) -> tuple[str, ...]:
    from pathspec import GitIgnoreSpec

    globs = tuple(glob.removeprefix("./") for glob in _texts(value))
    try:
        GitIgnoreSpec.from_lines(globs)
    except ValueError:
        raise ValueError("write each glob as in .gitignore") from None
    return globs


def _roots(value: object) -> tuple[str, ...]:
    roots = [Path(os.path.normpath(root.replace("\\", "/"))) for root in _texts(value)]
    if any(root.is_absolute() or ".." in root.parts for root in roots):
        raise ValueError("write folders inside the repository, relative to its root")
    return tuple("/".join(root.parts) for root in roots)


def _url(value: object) -> str | None:
    if (url := _name(value)) is None:
        return None
    try:
        parts = urlsplit(url)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or "@" in parts.netloc or parts.query or parts.fragment or " " in url:
        raise ValueError("write a URL such as http://localhost:11434/v1, and any key as llm-key")
    url = url.rstrip("/").removesuffix("/chat/completions")
    return url if parts.path.strip("/") else f"{url}/v1"


def _key(value: object) -> str | None:
    if (key := _name(value)) and not (key.isascii() and key.isprintable()):
        raise ValueError("write it in ASCII, on one line")
    return key


def _truth(value: object) -> bool:
    if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
        raise ValueError("write true or false")
    return truth


def _one_of(choices: tuple[str, ...]) -> Callable[[object], str]:
    def check(value: object) -> str:
        if (choice := str(value).strip().lower()) not in choices:
            raise ValueError(f"write {', '.join(choices[:-1])} or {choices[-1]}")
        return choice

    return check


def _between(kind: type[int] | type[float], least: float, most: int) -> Callable[[object], float]:
    def check(value: object) -> float:
        try:
            if least <= (number := kind(str(value))) <= most:
                return number
        except ValueError:
            pass
        raise ValueError(f"write a {'whole ' * (kind is int)}number from {least} to {most}")

    return check


_CHECKS: dict[str, Callable[[object], object]] = {
    "exclude": _globs,
    "source_roots": _roots,
    "model": _name,
    "thorough": _truth,
    "encoder": _name,
    "encoder_length": _between(int, 16, 32768),
    "encoder_pooling": _one_of(get_args(Pooling)),
    "encoder_query_prefix": _text,
    "encoder_code_prefix": _text,
    "llm": _name,
    "llm_url": _url,
    "llm_key": _key,
    "llm_context": _between(int, 1024, 131072),
    "llm_timeout": _between(float, 0.01, 3600),
    "rerank": _truth,
    "device": _one_of(DEVICES),
}
