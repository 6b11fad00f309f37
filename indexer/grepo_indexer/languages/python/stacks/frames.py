"""The line that opens a frame, as each tool prints it."""

import re
import sys
from enum import Enum, auto

from grepo_indexer.languages.stacks import Frame

NOTEBOOK = "<cell>"  # The path of a frame in a notebook's cell.
# ╭──── Traceback (most recent call last) ────╮
BOX_TOP = re.compile(r"[╭┌+][─-]++ Traceback \(most recent call last\)")

_PATH = r"(?<![^\s\"'(\[|│])(?P<path>[^\s\"'(\[|│]{1,300}?\.py)c?"
_LINE = r"(?P<line>\d{1,7})"
_FUNCTION = r"(?P<function>[\w.<>]{1,200})"
_ARGUMENTS = r"(?:\([^()]{0,300}+\)|\()"


class Order(Enum):
    """How a tool lists its frames. Each but the first may put variables and source among them."""

    CPYTHON = auto()
    OUTERMOST_FIRST = auto()
    INNERMOST_FIRST = auto()


_OTHER_TOOLS = {
    re.compile(pattern): order
    for order, patterns in {
        Order.INNERMOST_FIRST: (
            # Sentry's page: pkg/io.py in read at line 133
            rf"{_PATH} in {_FUNCTION} at line {_LINE}\b",
            rf"(?:Called from|Crashed in non-app): ?{_PATH} in {_FUNCTION}",
            # Sentry's Markdown: read in pkg/io.py [Line 133] (In app)
            rf"(?<!\S){_FUNCTION} in (?:file )?(?P<path>[^\[\]]{{1,300}}?) "
            rf"\[Line(?: {_LINE}|: Unknown| null)\] \((?:In|Not in) app\)",
            # py-spy: read (pkg/io.py:133)
            rf"(?:^|(?<=  )){_FUNCTION} \((?P<path>[^()]{{1,300}}?\.py):{_LINE}\)(?= ?$|  )",
            # asyncio's call graph: File 'pkg/io.py', line 133, in async read()
            rf"File '(?P<path>[^']{{1,300}})', line {_LINE}, in (?:async )?(?:generator )?"
            rf"{_FUNCTION}\(\)",
        ),
        Order.OUTERMOST_FIRST: (
            # Twisted, brief and verbose: pkg/io.py:133:read, pkg/io.py:133: read(...)
            rf"{_PATH}:{_LINE}:(?!(?:pass|return|raise|yield|break|continue)\b){_FUNCTION}\s*+$",
            rf"{_PATH}:{_LINE}: {_FUNCTION}\(\.\.\.\)",
            # python -m asyncio pstree: └──  read pkg/io.py:133
            rf"[└├]──  {_FUNCTION} (?P<path>\S.{{0,300}}?\.py):{_LINE}",
        ),
    }.items()
    for pattern in patterns
}
# Quick to rule out, since every line that names a file would go through the patterns above.
_MAY_BE_OTHER_TOOLS = re.compile(r" at line |from:|-app:| app\)|:\d++(?:[:)]|\s*+$)|File '")
_FORMS = [
    re.compile(pattern)
    for pattern in (
        # CPython, faulthandler and Django: File "pkg/io.py", line 133, in read
        rf'File "(?P<path>[^"]{{1,300}})"(?=, line \d|,? in [\w<])'
        rf"(?:, line {_LINE})?(?:,? in {_FUNCTION})?",
        # IPython 8: File ~/pkg/io.py:133, in Reader.read(self)
        rf"File (?P<path>\S.{{0,300}}?\.py):{_LINE}(?:, in {_FUNCTION}{_ARGUMENTS}?)?",
        # pytest and rich: pkg/io.py:133: in read
        rf"{_PATH}:{_LINE}(?:: in| in(?= \S++[\s│]*+$)) {_FUNCTION}",
        # A warning, or pytest's long form: pkg/io.py:133: RuntimeWarning
        rf"{_PATH}:{_LINE}:(?=(?: [A-Z]\w*+)?\s*+(?:$|_ _ _|[_=]{{5}})| \w*(?:Warning|Error)\b)",
        # IPython 7, and Colab with a link: ~/pkg/io.py in read(self)
        rf"{_PATH}(?:\]\([^)]{{0,100}}\))? in (?=[\w.]++\(|<){_FUNCTION}{_ARGUMENTS}?",
        # Django's debug page: /app/pkg/io.py, line 133, in read
        rf"(?<!Location:\s){_PATH}, line {_LINE}, in {_FUNCTION}",
        # TensorFlow: /app/pkg/io.py:133 read  *
        rf"(?:^|(?<=  )){_PATH}:{_LINE} {_FUNCTION}(?:  \*\*?)?(?:\s*+$|(?= {{5}}))",
    )
]
# "Cell In[3], line 2", "Input In [3], in load(path)", "<ipython-input-3-9a69> in load(path)"
_CELL = re.compile(
    rf"(?:Cell In ?\[\d++\], line {_LINE}|Input In \[\d++\]|<ipython-input-[\w-]{{1,40}}>(?= in ))"
    rf"(?:,? in (?:<cell line: \d++>|{_FUNCTION}){_ARGUMENTS}?)?"
)
# A task's repr: coro=<read() running at pkg/io.py:133>
_RUNNING = re.compile(rf"coro=<{_FUNCTION}\(\) running at (?P<path>[^<>]{{1,300}}?):{_LINE}>")
# pkg/io.pyc, pkg/__pycache__/io.cpython-312.pyc
_COMPILED = re.compile(r"(?:__pycache__/([^/.]++)\.[^/]+)?\.py[co]$")
# A module in place of a file: <frozen pkg.io>, and in early PyInstaller out00-PYZ.pyz/pkg.io
_FROZEN = re.compile(r"<frozen ([\w.]++)>|.*\.pyz/([\w.]++)(?<!\.py)")


def frame_matches(line: str) -> list[re.Match[str]]:
    """Where `line` opens frames, from left to right."""
    if ".py" in line or 'File "' in line or "[Line" in line:
        for form in _forms_for(line):
            if found := list(form.finditer(line)):
                return found
    return list(_CELL.finditer(line)) if " In" in line or "<ipython" in line else []


def matches_of_every_form(line: str) -> list[re.Match[str]]:
    """For a line that was many: pytest mixes its two forms, and a warning may come first."""
    found, taken = [], bytearray(len(line))
    for form in (*_forms_for(line), _CELL):
        for match in form.finditer(line):
            if not any(taken[slice(*match.span())]):
                taken[slice(*match.span())] = b"x" * len(match[0])
                found.append(match)
    return found


def frames_in(line: str) -> tuple[list[Frame], Order]:
    found = frame_matches(line)
    if not found:
        return [], Order.CPYTHON
    order = _OTHER_TOOLS.get(found[0].re, Order.CPYTHON)
    return [_frame(match.groupdict()) for match in found], order


def running_tasks_in(line: str) -> tuple[Frame, ...]:
    """Where a task of asyncio waits, and then where the task waits that it waits for."""
    return tuple(_frame(match.groupdict()) for match in _RUNNING.finditer(line))


def _forms_for(line: str) -> list[re.Pattern[str]]:
    return [*_OTHER_TOOLS, *_FORMS] if _MAY_BE_OTHER_TOOLS.search(line) else _FORMS


def _frame(parts: dict[str, str]) -> Frame:
    return Frame(
        _source_of(re.sub(r"\\+", "/", parts.get("path", NOTEBOOK))),
        int(parts["line"]) if parts.get("line") else None,
        parts.get("function"),
    )


def _source_of(path: str) -> str:
    path = _COMPILED.sub(r"\1.py", path)
    if frozen := _FROZEN.fullmatch(path):
        names = (frozen[1] or frozen[2]).split(".")
        if names[0] not in sys.stdlib_module_names:  # `<frozen abc>` is not the project's abc.py.
            return "/".join(names) + ".py"
    return path
