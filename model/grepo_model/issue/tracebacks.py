"""Traceback frames and error lines."""

import re
from dataclasses import dataclass, replace

_PATH = r"(?<![^\s\"'(\[|│])(?P<path>[^\s\"'(\[|│]{1,300}?\.py)c?"
_FUNCTION = r"(?P<function>[\w.<>]{1,200})"
_FRAMES = [
    re.compile(pattern)
    for pattern in (
        # CPython, faulthandler and Django: File "pkg/io.py", line 133, in read
        rf'File "(?P<path>[^"]{{1,300}})"(?:, line (?P<line>\d{{1,7}}))?(?:,? in {_FUNCTION})?',
        # IPython 8: File ~/pkg/io.py:133, in Reader.read(self)
        rf"File (?P<path>\S.{{0,300}}?\.py):(?P<line>\d{{1,7}})(?:, in {_FUNCTION})?",
        # pytest and rich: pkg/io.py:133: in read
        rf"{_PATH}:(?P<line>\d{{1,7}}):? in {_FUNCTION}",
        # A warning, or pytest's long form: pkg/io.py:133: RuntimeWarning
        rf"{_PATH}:(?P<line>\d{{1,7}}):(?=\s*$| \w*(?:Warning|Error|Exception)\b)",
        # IPython 7, and Colab with a link: ~/pkg/io.py in read(self)
        rf"{_PATH}(?:\]\([^)]{{0,100}}\))? in {_FUNCTION}\(",
    )
]
# The failing line in IPython and rich: "--> 133     return parse(text)"
_POINTED = re.compile(r"[\s│]*+(?:-++>|❱) *+(?P<line>\d{1,7})\b(?P<code>.*)")
_NUMBERED = re.compile(r"[\s│]*+(?:\d{1,7}\b|\(\.\.\.\))")
# "ValueError: empty header", "E   pkg.errors.DoesNotExist: no row", "KeyError"
_ERROR = re.compile(
    r"(?<![\w.])(?:\w++\.){0,8}(?:[A-Z]\w{0,80}?)?"
    r"(?:Error|Exception|Warning|Exists?|NotFound|Exit|Interrupt|Denied|Failed|Timeout)"
    r"(?:: *\S.*| at /.*)|^(?:E +)?[\w.]{0,200}(?:Error|Exception)$|\b(?:error|ERROR|WARNING):.*"
)
_START = re.compile(r"Traceback \(most recent|most recent call first|^Traceback:")


@dataclass(frozen=True, slots=True)
class Frame:
    path: str  # As the issue gives it, with `/`.
    line: int | None
    function: str | None
    code: str = ""


@dataclass(frozen=True, slots=True)
class Traces:
    tracebacks: tuple[tuple[Frame, ...], ...]  # Each from its outermost frame to its innermost.
    errors: dict[int, str]  # By line number, from 0.
    lines: frozenset[int]  # Those that are part of a traceback.


def find_traces(lines: list[str]) -> Traces:
    tracebacks: list[tuple[Frame, ...]] = []
    frames: list[Frame] = []
    errors: dict[int, str] = {}
    used: set[int] = set()
    innermost_first = False
    frame_line = -2

    def finish() -> None:
        if frames:
            tracebacks.append(tuple(reversed(frames) if innermost_first else frames))
            frames.clear()

    for number, line in enumerate(lines):
        if _START.search(line):
            finish()
            innermost_first = "call first" in line
            used.add(number)
        found = _frames_in(line)
        error = (
            None if line.lstrip().startswith(("raise ", "except ")) else _ERROR.search(line.strip())
        )
        if found:
            frames += found
            frame_line = number
        elif frames and (pointed := _POINTED.match(line)):
            at = frames[-1].line or int(pointed["line"])
            frames[-1] = replace(frames[-1], line=at, code=pointed["code"].strip(" │"))
        elif frames and not error and _NUMBERED.match(line):
            pass
        elif frames and not error and number == frame_line + 1 and line.strip():
            frames[-1] = replace(frames[-1], code=line.strip())
        elif not error:
            continue
        used.add(number)
        if error:
            errors[number] = error[0]
            finish()
    finish()
    return Traces(tuple(tracebacks), errors, frozenset(used))


def _frames_in(line: str) -> list[Frame]:
    if ".py" not in line and 'File "' not in line:
        return []
    for pattern in _FRAMES:
        found = [match.groupdict() for match in pattern.finditer(line)]
        if frames := [
            Frame(
                re.sub(r"\\+", "/", parts["path"]),
                int(parts["line"]) if parts.get("line") else None,
                parts.get("function"),
            )
            for parts in found
            if parts.get("line") or parts.get("function")
        ]:
            return frames
    return []
