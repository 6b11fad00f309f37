"""Cuts pytest's output into sessions, and each into its sections and its summary.

A test may run pytest itself. That session stays in the test's section, as its captured output.
"""

import re
from dataclasses import dataclass, field, replace

from grepo_indexer.languages.python.stacks.runners.errors import CAPTURED, before_output
from grepo_indexer.languages.python.stacks.runners.pytest_summary import (
    Entry,
    Key,
    entry_in,
    key_of,
    progress_in,
)
from grepo_indexer.languages.stacks import FENCE

FAILURES, ERRORS = "FAILURES", "ERRORS"
# With --tb=line: "/app/pkg/io.py:133: KeyError: 'size'"
CRASH = re.compile(r"(?:[A-Z]:)?[^\s:][^:]{0,300}+:\d++: (.*)")

_STARTS, _SUMMARY = "test session starts", "short test summary info"
_BANNER = re.compile(
    rf"=++ ({_STARTS}|{_SUMMARY}|{ERRORS}|X?{FAILURES}|X?PASSES|RERUNS|warnings summary"
    r"|slowest|tests coverage|rerun test summary)\b.*=$"
)
# The longer the title, the fewer the underscores. "_ _ _ _" only parts two frames.
_HEADING = re.compile(r"(?:___++|_++(?=.{30})) (?!_ )(.*\S) _++$")
_AFTER_SECTIONS = re.compile(r"-++ (?:[gG]enerated \w++ |coverage: )|!{3,}+ .*!$")
_PROGRESS = re.compile(r"[-.,FEsxXuR]++ ++\[[ \d%/]++\]$")
# "=== 2 failed, 1 passed in 0.12s ===", which -q prints bare
_TOTALS = re.compile(
    r"(?:=++ )?((?:\d++ (?:x?failed|x?passed|skipped|deselected|warning|error|subtest)|no tests)"
    r"[\w, ]{0,200}?) in \d++\.\d++ ?s"
)
_DEEPEST = 8
_FAR = 300  # Lines into a section, or characters into a line: the test's own frame comes sooner.


@dataclass(slots=True)
class Section:
    banner: str  # That it stands under. A quoted piece of a log may have none.
    title: str  # Empty with --tb=line.
    key: Key
    start: int  # Of its lines, under the heading.
    end: int


@dataclass(slots=True)
class Session:
    sections: list[Section] = field(default_factory=list)
    summary: list[Entry] = field(default_factory=list)
    progress: list[Entry] = field(default_factory=list)  # With -v.
    root: str = ""  # With its last slash.
    banner: str = ""  # The latest.
    banner_line: int = 0
    open: Section | None = None
    has_output: bool = False  # Whether a test's own output has come, under this banner.

    def begin(self, title: str, start: int) -> None:
        self.open = Section(self.banner, title, key_of(title), start, start)
        self.sections.append(self.open)

    def end_section(self, end: int) -> None:
        if self.open:
            self.open.end = end
        self.open = None


def sessions_in(lines: list[str]) -> list[Session]:
    return _Reader(lines).read()


class _Reader:
    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._done: list[Session] = []
        self._running = [Session()]  # The outermost first.
        self._is_quoted = False

    def read(self) -> list[Session]:
        for number, line in enumerate(self._lines):
            if line:
                self._read(number, line)
        count = len(self._done)
        while len(self._done) == count:
            self._finish(len(self._lines))
        return self._done

    def _read(self, number: int, line: str) -> None:
        session = self._running[-1]
        if banner := _BANNER.match(line):
            self._read_banner(number, banner[1])
        elif (heading := _HEADING.match(line)) and not self._is_printed(session, line):
            session.end_section(number)
            session.begin(heading[1], number + 1)
        elif totals := _TOTALS.match(line):
            has_failed = session.banner in (FAILURES, ERRORS)
            if not has_failed or "failed" in totals[1] or "error" in totals[1]:
                self._finish(number)
        elif FENCE.match(line) and line[0] != " " and (self._is_quoted or not session.open):
            self._is_quoted = True
            del self._running[1:]
            self._running[0].end_section(number)
            self._running[0].banner, self._running[0].has_output = "", False
        elif session.open:
            self._read_in_section(session, session.open, number, line)
        elif line.startswith("rootdir: "):
            root = line.removeprefix("rootdir: ").partition(", ")[0]
            session.root = root.replace("\\", "/") + "/"
        elif entry := entry_in(line, number, in_summary=session.banner == _SUMMARY):
            session.summary.append(entry)
        elif entry := progress_in(line, number):
            session.progress.append(entry)

    def _is_printed(self, session: Session, heading: str) -> bool:
        """By a test. Pytest's own headings are as wide as its banners."""
        is_narrow = len(heading) < len(self._lines[session.banner_line]) - 1
        return session.has_output and bool(session.banner) and is_narrow

    def _read_in_section(self, session: Session, section: Section, number: int, line: str) -> None:
        if CAPTURED.match(line):
            session.has_output = True
        elif _AFTER_SECTIONS.match(line):
            session.end_section(number)
        elif session.has_output and _PROGRESS.match(line):
            self._nest()
        elif not section.title and CRASH.match(line):
            session.end_section(number + 1)
            session.begin("", number + 1)

    def _read_banner(self, number: int, banner: str) -> None:
        session = self._running[-1]
        # With -q nothing announces a session, but one session has these once, and in this order.
        is_another = banner in (_STARTS, ERRORS) or banner == session.banner == FAILURES
        if is_another and session.has_output and session.open:
            self._nest()
        elif banner == _STARTS and len(self._running) == 1:
            self._finish(number)
        session = self._running[-1]
        session.end_section(number)
        session.banner = "" if banner == _STARTS else banner
        session.banner_line, session.has_output = number, False
        if banner == FAILURES:
            session.begin("", number + 1)
        elif banner == _SUMMARY and len(self._running) > 1:
            session.summary.clear()

    def _nest(self) -> None:
        if len(self._running) < _DEEPEST:
            self._running.append(Session())

    def _finish(self, number: int) -> None:
        session = self._running.pop()
        session.end_section(number)
        if not self._running:
            self._done.append(session)
            self._running.append(Session())
        elif self._is_summary_of(outer := self._running[-1], session.summary):
            # The inner session never printed its totals, so the outer one's rest was read into it.
            keys = {key for entry in session.summary for key in entry.readings}
            rest = [it for it in session.sections if it.title and it.key in keys]
            outer.end_section(rest[0].start - 1 if rest else session.banner_line)
            outer.sections += [replace(it, banner=FAILURES) for it in rest]
            outer.summary, outer.banner_line = session.summary, session.banner_line
            self._finish(number)

    def _is_summary_of(self, session: Session, summary: list[Entry]) -> bool:
        """Whether it names the test whose section is open, and the file of a frame of that."""
        if not (section := session.open):
            return False
        entry = next((entry for entry in summary if section.key in entry.readings), None)
        return entry is not None and any(
            entry.file_name in line[:_FAR]
            for line in before_output(self._lines[section.start : section.start + _FAR])
        )
