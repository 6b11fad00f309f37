"""The text files that an issue names: in its words, in a stack, or in a compiler's complaint."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query
from grepo_model.retrieval.locating.reported_paths import (
    ReportedPaths,
    installed_path,
    standard_path,
)

_PATH = re.compile(r"[\w./\\@+-]++")
# After a path: `", line 12`, `:12:5`, `(12,5)`, `#L12`, `: line 12:`, ` on line 12`, `:[12,5]`
_LINE = re.compile(
    r"(?:\?plain=1)?(?:#L|:\[?|\((?=\d++[,)])|[\"'`]?[,:]? \(?(?:at |on |error at )?[lL]ines? )"
    r"(\d{1,7})(?![\d.]\d)"
)
# Then: `, in pkg._x.f`, ` in pkg._x.f()`, `:in 'f'`. A name that no line precedes needs its `()`.
_FUNCTION = re.compile(r"(?:, |:| )in [`']?([\w.<>#]{1,200}+)(?=['(]|[ \t]*+$| \()", re.MULTILINE)
_CALLED = re.compile(r" in ([\w.]{1,200}+)\(")
# What only shows where the fault is said to be: a web page, and pytest's heading
_ASIDE = re.compile(
    r"https?://(?!localhost|127\.|\S{0,200}?/(?:blob|raw|tree)/)\S++|(?:config|ini)file: \S++"
)
# `File "a.pyx", line 1`, `File a.pyx:1, in f()`, `a.pyx in f()`, `a.pyx:1: in f`; or else an error
_NEXT = re.compile(
    r"^[ \t]*+(?:(?P<frame>File \S|\S{1,300}+ in \S)|(?:E +)?[\w.]*(?:Error|Exception)\b)",
    re.MULTILINE,
)
_LONGEST_FRAME = 2000
_MOST_PATHS = 200
_MOST_NAMESAKES = 20


class Mention(NamedTuple):
    path: str  # Ours.
    written: str
    namesakes: int  # How many files it may mean, this one included.
    has_folder: bool  # Whether it names a folder of ours too.
    is_foreign: bool  # Whether it names only folders that we do not have.
    part: Part  # The title, prose, a hint, or `CODE` for all that was pasted.
    line: int | None
    function: str | None  # Of a frame.
    is_innermost: bool


def meant(files: ReportedPaths, path: str) -> list[str]:
    """The files that someone may mean. A folder that differs gives another file away."""
    paths, shared = files.named_as(path)
    installed = installed_path(path) or standard_path(path) or ""
    if shared <= installed.count("/"):
        return []
    return [ours for ours in paths if shared > 1 or "/" not in path or "/" not in ours]


def mentions_in(query: Query, paths: tuple[str, ...]) -> list[Mention]:
    """In the issue's order. Give it every file, so that none is taken for its namesake."""
    hints = [line.text for line in query.lines if line.part is Part.HINT]
    texts = [_ASIDE.sub(" ", unquote(text)) for text in (query.issue.text, *hints)]
    names, files = _by_name(paths)
    found: list[Mention] = []
    for number, text in enumerate(texts):
        if names.isdisjoint(map(_name, set(_PATH.findall(text)))):
            continue
        words = [word for word in _PATH.finditer(text) if _name(word[0]) in names]
        for word in words[:_MOST_PATHS] + words[_MOST_PATHS:][-_MOST_PATHS:]:
            found += _mentions(files, query, word, is_hint=number > 0)
    return found


@lru_cache(maxsize=2)
def _by_name(paths: tuple[str, ...]) -> tuple[set[str], ReportedPaths]:
    return {path.rpartition("/")[2] for path in paths}, ReportedPaths(paths)


def _name(word: str) -> str:
    return word.rstrip(".-\\").replace("\\", "/").rpartition("/")[2]


def _mentions(
    files: ReportedPaths, query: Query, word: re.Match[str], *, is_hint: bool
) -> Iterator[Mention]:
    text, written = word.string, word[0].rstrip(".-\\")
    end = word.start() + len(written)
    line = _LINE.match(text, end)
    frame = _FUNCTION.match(text, line.end()) if line else _CALLED.match(text, end)
    is_word = written.isalpha() and not (written.endswith("file") and written.istitle())
    if is_word and not (line or is_hint or text[end : end + 1] == "`"):  # configure, BUILD
        return
    path = re.sub(r"\\+", "/", written).removeprefix("./")
    ours = meant(files, path)
    parts = (part for part in (Part.TITLE, Part.PROSE) if written in query.queries.get(part, ""))
    part = Part.HINT if is_hint else Part.CODE if frame else next(parts, Part.CODE)
    for one in ours if len(ours) <= _MOST_NAMESAKES else ():
        yield Mention(
            one,
            written,
            len(ours),
            has_folder="/" in path and "/" in one,
            is_foreign="/" in path and "/" not in one and "/blob/" not in path,
            part=part,
            line=int(line[1]) if line else None,
            function=frame[1] if frame else None,
            is_innermost=bool(frame) and _is_innermost(text, end),
        )


def _is_innermost(text: str, start: int) -> bool:
    """In a stack that ends with its error, as Python's does."""
    following = _NEXT.search(text, start, start + _LONGEST_FRAME)
    return not (following and following["frame"])
