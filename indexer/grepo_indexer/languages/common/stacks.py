"""Stacks that have a frame on each line, as most runtimes print them."""

import re
from abc import abstractmethod
from collections.abc import Container
from typing import ClassVar

from grepo_indexer.languages import language_for
from grepo_indexer.languages.stacks import Fit, Frame, StackReader, Stacks

_LONGEST_LINE = 1000


class LineStacks(StackReader):
    """A subclass gives `sign`, `frame` and `is_error`. The lines that it gets are short."""

    INNERMOST_FIRST: ClassVar[bool] = True
    opening: ClassVar[
        re.Pattern[str]
    ]  # Of a frame, anywhere in a line: what a log's prefix ends at.

    @abstractmethod
    def frame(self, lines: list[str], number: int) -> Frame | None:
        """The one that this line is. It may look at its neighbours."""

    @abstractmethod
    def is_error(self, line: str) -> bool:
        """Whether it says what went wrong. Such a line ends the stack before it."""

    def is_cause(self, line: str) -> bool:
        """Of an error: whether it only led to another."""
        return False

    def is_filler(self, line: str) -> bool:
        """Whether it is part of a stack without being a frame, as "... 12 more" is."""
        return False

    def is_lead(self, lines: list[str], number: int) -> bool:
        """Whether it is another line of a frame that takes several."""
        return False

    def is_heading(self, line: str) -> bool:
        """Whether it starts another stack and says no more, as a thread's number does."""
        return False

    def words(self, frame: Frame) -> str:
        """Those of a frame that are worth matching."""
        return f"{frame.path.rpartition('/')[2].partition('.')[0]} {frame.function or ''}"

    def may_be_in(self, text: str) -> bool:
        return bool(self.sign.search(text))

    def prefix(self, line: str) -> str:
        found = self.opening.search(line[:_LONGEST_LINE])
        return line[: found.start()].rstrip() if found else ""

    def fit(self, theirs: str, ours: str, shared: int, files: Container[str]) -> Fit | None:
        """A file of the standard library, or of another package, may share a name with ours."""
        language = language_for(ours)
        installed = language.installed_path(theirs)
        if language.standard_path(theirs) or (installed and shared < installed.count("/")):
            return None
        return super().fit(theirs, ours, shared, files)

    def read(self, lines: list[str], found: Stacks) -> None:
        if not self.may_be_in("\n".join(lines)):
            return
        lines = [line[:_LONGEST_LINE] for line in lines]
        stacks: list[list[Frame]] = [[]]
        for number, line in enumerate(lines):
            if not line.strip():
                continue
            if frame := self.frame(lines, number):
                stacks[-1].append(frame)
                found.texts[number] = self.words(frame)
            elif self.is_filler(line) or self.is_lead(lines, number):
                found.texts[number] = ""
            else:
                stacks += [[]] if stacks[-1] else []
                if self.is_heading(line):
                    found.texts[number] = ""
                elif self.is_error(line):
                    found.texts[number] = found.errors[number] = line.strip()
                    found.causes.update([line.strip()] if self.is_cause(line) else [])
        order = -1 if self.INNERMOST_FIRST else 1
        found.tracebacks += [tuple(stack[::order]) for stack in stacks if stack]
