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
        rf"{_PATH}:(?P<line>\d{{1,7}}):? in {_FUNCTION}[\s│]*+$",
        # A warning, or pytest's long form: pkg/io.py:133: RuntimeWarning
        rf"{_PATH}:(?P<line>\d{{1,7}}):(?=\s*$| [A-Z]\w*+\s*$| \w*(?:Warning|Error)\b)",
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
# Straight after a frame, any class's name will do: "StopIteration", "pkg.MissingSchema: no URL"
_EXCEPTION = re.compile(r"(?:E +)?(?:(?:\w++\.)++[A-Z]\w*+|(?:[A-Z]++[a-z\d]++){2,}+)(?:: .*)?")
_START = re.compile(r"Traceback \(most recent[\w ]*\)?|\(most recent call first\)|^Traceback:")
_GAP = 6  # Lines without a sign of a traceback, after which it is over.
# Pytest's long form puts the failing line, and at last the error, before the frame's place.
_PYTEST_LINE = re.compile(r">\s{3,}+(\S.*)")
_PYTEST_ERROR = re.compile(r"\s*+E\s")
_PYTEST_RULE = re.compile(r"(?:_ ){5}|(?P<next_test>[_=]{3,}+ )")


@dataclass(frozen=True, slots=True)
class Frame:
    path: str  # As the issue gives it, with `/`.
    line: int | None
    function: str | None
    code: str = ""


class Traces:
    """Reads lines one by one. Line numbers count from 0."""

    def __init__(self, lines: list[str]) -> None:
        self.tracebacks: list[tuple[Frame, ...]] = []  # Each from outermost to innermost frame.
        self.errors: dict[int, str] = {}
        self.texts: dict[int, str] = {}  # For each line of a traceback, the words worth matching.
        self._frames: list[Frame] = []
        self._innermost_first = False
        self._error_line = ""  # The one that ended these frames.
        self._pytest_code = ""
        self._after_frame: tuple[int, int] = (-1, 0)  # The next line, and the frame's indent.
        self._latest = -1
        for number, line in enumerate(lines):
            if (text := self._read(number, line)) is not None:
                self.texts[number], self._latest = text, number
        self._finish()

    def _read(self, number: int, line: str) -> str | None:
        text = line.strip()
        if rule := _PYTEST_RULE.match(line):
            if rule["next_test"]:
                self._finish()
            return ""
        if failing := _PYTEST_LINE.match(line):
            self._pytest_code = failing[1].strip()
        if starts := _START.search(line):
            self._finish()
            self._innermost_first = "call first" in line
        is_open = bool(self._frames) and not self._error_line and number - self._latest <= _GAP
        error = None if text.startswith(("raise ", "except ")) else _ERROR.search(text)
        if frames := _frames_in(line):
            self._add(frames)
            self._after_frame = (number + 1, _indent(line))
            if error is None and len(frames) == 1:
                return _words_of(frames[0])
        elif starts:
            return _START.sub("", line)
        elif is_open and (pointed := _POINTED.match(line)):
            at = self._frames[-1].line or int(pointed["line"])
            self._frames[-1] = replace(self._frames[-1], line=at, code=pointed["code"].strip(" │"))
            return line
        elif is_open:
            error = error or _EXCEPTION.fullmatch(text)
            follows, indent = self._after_frame
            if _NUMBERED.match(line):
                return line
            if number == follows and text and (_indent(line) > indent or not error):
                self._frames[-1] = replace(self._frames[-1], code=text)
                return line
        if error:
            self.errors[number], self._error_line = error[0], line
        return line if error or frames else None

    def _add(self, frames: list[Frame]) -> None:
        is_place_only = frames[0].function is None
        if self._error_line and not (is_place_only and _PYTEST_ERROR.match(self._error_line)):
            self._finish()
        if is_place_only and self._pytest_code:
            frames[0] = replace(frames[0], code=self._pytest_code)
        self._pytest_code = ""
        self._frames += frames

    def _finish(self) -> None:
        if self._frames:
            self.tracebacks.append(tuple(self._frames[:: -1 if self._innermost_first else 1]))
        self._frames, self._error_line = [], ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _words_of(frame: Frame) -> str:
    """Without "File", "line" and the reporter's own folders."""
    return " ".join([*frame.path.split("/")[-2:], frame.function or ""])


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
