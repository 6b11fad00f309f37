"""A commit's author knows where the fault is, and says so. Most reporters do not know."""

import re
import zlib
from collections.abc import Iterable
from pathlib import PurePosixPath

from grepo_training.tasks.task import Task

_LEFT_WHOLE = 3  # One task in so many.
_LONGEST_WORD = 7  # A shorter name in small letters is likely a word of the sentence too.
# "parser: ", "fix(io/csv): ", "[core] "; but not "Fix this: "
_SCOPE = re.compile(r"\A(?:[\w./-]+(?:\([^)\n]*\))?!?:|\[[^\]\n]*\]) +")


def without_places(task: Task, edited: Iterable[str]) -> str:
    """Its text, for most tasks without the `edited` symbols' own names and their files' names."""
    text = task.problem_statement
    if zlib.crc32(task.instance_id.encode()) % _LEFT_WHOLE == 0:
        return text
    names = set()
    for path, _, name in (symbol.partition("::") for symbol in edited):
        names |= {path, PurePosixPath(path).name, name.rpartition(".")[2]}
    for name in sorted(filter(_is_no_word, names), key=lambda name: (-len(name), name)):
        text = re.sub(rf"(?<![^\W_]){re.escape(name)}\b", "it", text)
    return _SCOPE.sub("", text)


def _is_no_word(name: str) -> bool:
    return len(name) > _LONGEST_WORD or bool(re.search(r"[_.]|[a-z][A-Z]", name))
