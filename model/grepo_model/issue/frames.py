"""The line that opens a frame, as each tool prints it."""

import re
from dataclasses import dataclass

NOTEBOOK = "<cell>"  # The path of a frame in a notebook's cell.
# ╭──── Traceback (most recent call last) ────╮
BOX_TOP = re.compile(r"[╭┌+][─-]++ Traceback \(most recent call last\)")

_PATH = r"(?<![^\s\"'(\[|│])(?P<path>[^\s\"'(\[|│]{1,300}?\.py)c?"
_LINE = r"(?P<line>\d{1,7})"
_FUNCTION = r"(?P<function>[\w.<>]{1,200})"
_ARGUMENTS = r"(?:\([^()]{0,300}+\)|\()"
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


@dataclass(frozen=True, slots=True)
class Frame:
    path: str  # As the issue gives it, with `/`.
    line: int | None
    function: str | None
    code: str = ""


def frame_matches(line: str) -> list[re.Match[str]]:
    """Where `line` opens frames, from left to right."""
    if ".py" in line or 'File "' in line:
        for form in _FORMS:
            if found := list(form.finditer(line)):
                return found
    return list(_CELL.finditer(line)) if " In" in line or "<ipython" in line else []


def matches_of_every_form(line: str) -> list[re.Match[str]]:
    """For a line that was many: pytest mixes its two forms, and a warning may come first."""
    found, taken = [], bytearray(len(line))
    for form in (*_FORMS, _CELL):
        for match in form.finditer(line):
            if not any(taken[slice(*match.span())]):
                taken[slice(*match.span())] = b"x" * len(match[0])
                found.append(match)
    return found


def frames_in(line: str) -> list[Frame]:
    found = frame_matches(line)
    return [_frame(match.groupdict()) for match in found] if found else []


def _frame(parts: dict[str, str]) -> Frame:
    return Frame(
        re.sub(r"\\+", "/", parts.get("path", NOTEBOOK)),
        int(parts["line"]) if parts.get("line") else None,
        parts.get("function"),
    )
