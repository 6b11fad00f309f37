"""What is particular to a programming language. Each is a folder here that defines `LANGUAGE`, and
perhaps `DIALECTS`: more of them, for suffixes that need another grammar.

Asking for a path's language or role loads no parser, no resolver and no NumPy.
"""

import pkgutil
import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import import_module
from typing import TYPE_CHECKING

from grepo_indexer.languages.language import MAX_FILE_BYTES, Language
from grepo_indexer.languages.roles import Role, folder_role

if TYPE_CHECKING:
    from grepo_indexer.languages.stacks import StackReader

__all__ = ["MAX_FILE_BYTES", "Language", "Role"]  # Besides what is defined here.


@cache
def all_languages() -> tuple[Language, ...]:
    folders = sorted(found.name for found in pkgutil.iter_modules(__path__) if found.ispkg)
    modules = [import_module(f"{__name__}.{folder}") for folder in folders if folder != "common"]
    return tuple(it for one in modules for it in (one.LANGUAGE, *getattr(one, "DIALECTS", ())))


@cache
def _by_suffix() -> dict[str, Language]:
    return {suffix: language for language in all_languages() for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    """None also for what a build or a package manager has written."""
    language = _by_suffix().get(path[path.rfind(".") :])
    return None if language is None or language.is_built(path) else language


def language_for(path: str) -> Language:
    """For a file that is known to have one, as each of a snapshot does."""
    return _by_suffix()[path[path.rfind(".") :]]


def manifests_among(paths: Iterable[str]) -> list[str]:
    """Those that say how some language's imports resolve."""
    languages = [language for language in all_languages() if language.manifest_names]
    is_named = re.compile("|".join(it.manifest_names for it in languages) or "/").fullmatch
    named = (path for path in paths if is_named(path, path.rfind("/") + 1))
    return [path for path in named if not any(it.is_built(path) for it in languages)]


@cache
def stack_readers() -> list["StackReader"]:
    readers = (language.stack_reader() for language in all_languages())
    return list({type(reader): reader for reader in readers if reader}.values())


def language_names() -> str:
    """Those that are parsed: "C, Go or Python". It is too long for an error."""
    *titles, last = sorted({language.title for language in all_languages()})
    return f"{', '.join(titles)} or {last}" if titles else last


@cache
def suffixes() -> tuple[str, ...]:
    """The longest first, so that a pattern does not stop at `.ts` in `.tsx`."""
    return tuple(sorted(_by_suffix(), key=len, reverse=True))


def suffix_pattern() -> str:
    """A regular expression for any of them, with its dot."""
    return f"(?:{'|'.join(map(re.escape, suffixes()))})"


def without_suffix(path: str) -> str:
    return path[: path.rfind(".")] if path.endswith(suffixes()) else path


def module_of(path: str) -> str:
    """The path by which code knows a file: `src/pkg/io`, and `src/pkg` for its `__init__.py`."""
    language = language_of(path)
    return language.module_of(path) if language else path


@lru_cache(maxsize=1 << 16)
def role_of(path: str) -> Role:
    """From the path alone. A snapshot also goes by imports, and by each definition's `Mark`."""
    language = _by_suffix().get(path[path.rfind(".") :])
    if language and language.is_built(path):
        return Role.VENDORED
    by_name = language.role(path) if language else Role.SOURCE
    folder = path[: path.rfind("/") + 1]
    by_folder = folder_role(language.role_folder(folder) if language else folder)
    return Role.TEST if by_name is Role.TEST or by_folder is Role.TEST else max(by_name, by_folder)
