"""Traceback frames and error lines."""

import re
from dataclasses import replace

from grepo_indexer.languages.python.stacks.frames import (
    NOTEBOOK,
    Order,
    frames_in,
    running_tasks_in,
)
from grepo_indexer.languages.stacks import Frame, Stacks

# The failing line in IPython and rich: "--> 133     return parse(text)"
_POINTED = re.compile(r"[\s│]*+(?:-*+>|❱|\\u2771) *+(?P<line>\d{1,7})\b(?P<code>.*)")
# The same in Django before 3.0: "  133.     return parse(text)"
_LISTED = re.compile(r"\s*+(?P<line>\d{1,7})\.\s(?P<code>.*)")
_NUMBERED = re.compile(r"[\s│]*+(?:\d{1,7}\b|\(\.\.\.\))")
# "  ~~~~^^^^", "...<3 lines>...", "[Previous line repeated 9 more times]", "+-+---- 1 ----"
_FILLER = re.compile(
    r"\s*+(?:[~^]++[ …]*+$|\.\.\.<\d++ lines>|\[Previous line repeated|\W{0,2}Local vars$|-{20,}+$"
    r"|[+╰└][-+─]{8,}+|Extension modules: |--- <exception caught here>|\[Capture of Locals"
    r"|In App$|[+|]? ?(?:Call stack|Awaited by):$)"
)
# Django's page puts the message into the joint of a chain.
_JOINT = re.compile(r"\s*+(?:During handling of the|The) above exception(?: \((.*)\))?(?:,| was )")
# Django's page: "Exception Type: KeyError at /cart/", and then "Exception Value: 'size'"
_DJANGO_TYPE = re.compile(r"\s*+Exception Type:\s*+(\w++)")
_DJANGO_VALUE = re.compile(r"\s*+Exception Value:(.*)")
# "ValueError: empty header", "E   pkg.errors.DoesNotExist: no row", "KeyError"
_ERROR = re.compile(
    r"(?<![\w.])(?:\w++\.){0,8}(?:[A-Z]\w{0,80}?)?"
    r"(?:Error|Exception|Warning|Exists?|NotFound|Exit|Interrupt|Denied|Failed|Timeout)"
    r"(?:: *\S.*| at /.*)|^(?:E +)?[\w.]{0,200}(?:Error|Exception)$|\b(?:error|ERROR|WARNING):.*"
    r"|^E {2,}+assert .*"
)
_MAY_BE_ERROR = re.compile(r":|Error|Exception| at /|^E ")  # Much quicker to rule out.
# Straight after a frame, any class's name will do: "StopIteration", "pkg.MissingSchema: no URL"
_EXCEPTION = re.compile(r"(?:E +)?(?:(?:\w++\.)++[A-Z]\w*+|(?:[A-Z]++[a-z\d]++){2,}+)(?:: .*)?")
# "Traceback (most recent call last):", "Current thread 0x01 (most recent call first):"
_START = re.compile(
    r"(?:\+ Exception Group )?Traceback \(most recent[\w ]*+\)?|^Traceback:"
    r"|(?:(?:Current t|T)hread 0x\w{1,20} (?:\[[^\]]{0,40}\] )?)?\(most recent call first\)"
)
# Other tools' stacks: 'Thread 41 (idle): "main"', "*--- Failure #1 ---", "└── (T) Task-1",
# "Stack for <Task …> (most recent call last):", "* Task(name='Task-1', id=0x7f)"
_OTHER_START = re.compile(
    r"^ *+(?:Thread \w++(?: \((?:active|idle|gil)|: \"|$)|\* Task\()|\*--- Failure #|── \(T\) "
    r"|\(most recent call last\):?$|^#### Stacktrace"
)
_SUSPECT = "<-- SUSPECT LINE"  # Sentry's Markdown marks the frame's line among those around it.
_GAP = 6  # Lines without a sign of a traceback, after which it is over.
# Pytest's long form puts the failing line, and at last the error, before the frame's place.
_PYTEST_LINE = re.compile(r">\s{3,}+(\S.*)")
_PYTEST_ERROR = re.compile(r"\s*+E\s")
_PYTEST_DEFINITION = re.compile(r" {4}(?:async )?def (\w++)")
_PYTEST_RULE = re.compile(r"(?:_ ){5}|(?P<next_test>[_=]{3,}+ )")


class TracebackReader:
    """Reads lines one by one."""

    def __init__(self, lines: list[str], found: Stacks) -> None:
        self._found = found
        self._frames: list[Frame] = []
        self._innermost_first = False
        self._order = Order.CPYTHON
        self._is_oldest_first = False  # Sentry's page shows the order that its reader chose.
        self._error_line = ""  # The one that ended these frames.
        self._lines = lines
        self._pytest_failing: tuple[str | None, str] | None = None  # A function, and its line.
        self._django_error = ""  # Its type, until its value has come.
        self._after_frame: tuple[int, int] = (-1, 0)  # The next line, and the frame's indent.
        self._latest = -1

    def read(self) -> None:
        for number, line in enumerate(self._lines):
            if (text := self._read(number, line)) is not None:
                self._found.texts[number], self._latest = text, number
        self._finish()

    def _read(self, number: int, line: str) -> str | None:
        text = line.strip()
        if not text:
            follows, indent = self._after_frame
            if (
                number == follows
                and _indent("".join(self._lines[number + 1 : number + 2])) > indent
            ):
                self._after_frame = (number + 1, indent)  # Mail and web pages double line ends.
            return None
        if self._frames and _FILLER.match(line):
            return ""
        if joint := self._frames and _JOINT.match(line):
            self._finish()
            if joint[1]:
                self._found.errors[number] = joint[1]
                self._found.causes.add(joint[1])
            return joint[1] or ""
        if self._order is not Order.CPYTHON and self._frames and text.endswith(_SUSPECT):
            code = text.removesuffix(_SUSPECT).rstrip()
            self._frames[-1] = replace(self._frames[-1], code=code)
            return code
        if rule := _PYTEST_RULE.match(line):
            if rule["next_test"]:
                self._finish()
            return ""
        if (self._django_error or "Exception Type:" in line) and (
            words := self._read_django_error(number, line)
        ) is not None:
            return words
        if failing := _PYTEST_LINE.match(line):
            self._pytest_failing = self._function_above(number), failing[1].strip()
        if starts := ("Traceback" in line or "call first" in line) and _START.search(line):
            self._finish()
            self._innermost_first = "call first" in line
        else:
            self._read_other_start(number, text)
        error = _error_in(text)
        frames, order = frames_in(line)
        if frames:
            self._add(frames, order)
            self._after_frame = (number + 1, _indent(line))
            if error is None and len(frames) == 1:
                return _words_of(frames[0])
        elif starts:
            return _START.sub("", line)
        elif self._frames and number - self._latest <= _GAP:
            if not self._error_line:
                error = error or _EXCEPTION.fullmatch(text)
            if self._order is Order.CPYTHON and self._read_source(number, line, bool(error)):
                return line
        if self._frames and self._order is not Order.CPYTHON and not frames:
            # Among its source and variables, only a line that is an error and no more counts.
            error = _ERROR.match(line) or _EXCEPTION.fullmatch(line)
        if error:
            self._found.errors[number], self._error_line = error[0], line
        return line if error or frames else None

    def _read_other_start(self, number: int, text: str) -> None:
        if text in ("Oldest", "Newest"):
            self._is_oldest_first = text == "Oldest"
        elif _OTHER_START.search(text):
            if not (number and self._lines[number - 1].endswith("Awaited by:")):
                self._finish()
                self._innermost_first = False
        elif "running at" in text and (frames := running_tasks_in(text)) and not _error_in(text):
            self._found.tracebacks.append(frames)

    def _read_source(self, number: int, line: str, may_be_error: bool) -> bool:
        """Whether this is a line of source under the latest frame."""
        frame = self._frames[-1]
        follows, indent = self._after_frame
        is_indented = _indent(line) > indent
        if self._error_line:  # Only a warning has its source after its message.
            is_source = number == follows and is_indented
        elif pointed := _POINTED.match(line) or (frame.line is None and _LISTED.match(line)):
            at = frame.line or int(pointed["line"])
            self._frames[-1] = replace(frame, line=at, code=pointed["code"].strip(" \t│…"))
            return True
        elif _NUMBERED.match(line):
            return True
        else:
            is_source = number == follows and (is_indented or not may_be_error)
        if not is_source or self._innermost_first or frame.code:
            return False
        self._frames[-1] = replace(frame, code=line.strip().removesuffix("…").rstrip())
        return True

    def _read_django_error(self, number: int, line: str) -> str | None:
        if named := _DJANGO_TYPE.match(line):
            self._django_error = named[1]
            return ""
        value = _DJANGO_VALUE.match(line)
        if value and not value[1].strip():  # The page has the message on the next line.
            return ""
        name, self._django_error = self._django_error, ""
        if not name:
            return None
        error = f"{name}: {(value[1] if value else line).strip()}"
        self._found.errors[number] = self._error_line = error
        return error

    def _function_above(self, number: int) -> str | None:
        """Pytest lists the function from its `def` down to the failing line."""
        for above in range(number - 1, -1, -1):
            line = self._lines[above] if above else f"    {self._lines[0]}"  # It was stripped.
            if defined := _PYTEST_DEFINITION.match(line):
                return defined[1]
            if line[:4].strip():
                break
        return None

    def _add(self, frames: list[Frame], order: Order) -> None:
        if order is not self._order:
            self._finish()
            self._order = order
        is_place_only = frames[0].function is None
        if self._error_line and not (is_place_only and _PYTEST_ERROR.match(self._error_line)):
            self._finish()
        if is_place_only and self._pytest_failing:
            function, code = self._pytest_failing
            frames[0] = replace(frames[0], function=function, code=code)
        self._pytest_failing = None
        self._frames += frames

    def _finish(self) -> None:
        if self._frames:
            if self._order is Order.CPYTHON:
                is_reversed = self._innermost_first
            else:
                is_reversed = self._order is Order.INNERMOST_FIRST and not self._is_oldest_first
            self._found.tracebacks.append(tuple(self._frames[:: -1 if is_reversed else 1]))
        self._frames, self._error_line = [], ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _words_of(frame: Frame) -> str:
    """Without "File", "line" and the reporter's own folders."""
    names = [] if frame.path == NOTEBOOK else frame.path.split("/")[-2:]
    return " ".join([*names, frame.function or ""])


def _error_in(text: str) -> re.Match[str] | None:
    if text.startswith(("raise ", "except ")) or not _MAY_BE_ERROR.search(text):
        return None
    return _ERROR.search(text)
