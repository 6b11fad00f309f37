"""An issue's stack frames. Quotes and logs' prefixes go here; each language reads the rest."""

import re
from functools import partial

from grepo_indexer.languages import stack_readers
from grepo_indexer.languages.stacks import Frame, StackReader, Stacks

__all__ = ["Frame", "read_stacks", "restored_lines"]
_DEEPEST_QUOTE = 4
_QUOTE = re.compile(r" {0,3}>>?(?: |$)")
_LONGEST_PREFIX = 200
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)


def restored_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if "> " in text:
        lines = _without_quote_marks(lines)
    for reader in stack_readers():
        if reader.may_be_in(text):
            if len(joined := reader.unwrapped(lines)) < len(lines):
                lines = _without_quote_marks(joined)  # They may have been quoted, and then wrapped.
            lines = reader.restored(lines, text, partial(_without_prefixes, reader))
    return lines


def read_stacks(lines: list[str]) -> Stacks:
    """Many runtimes word an error alike, so a reader that has found frames has the last word."""
    readings = {reader: Stacks() for reader in stack_readers()}
    for reader, own in readings.items():
        reader.read(lines, own)
    found = Stacks()
    for own in sorted(readings.values(), key=lambda own: sum(map(len, own.tracebacks))):
        kept = {at: error for at, error in found.errors.items() if at not in own.texts}
        found.errors = dict(sorted((kept | own.errors).items()))
        found.texts |= own.texts
        found.causes |= own.causes
        found.tracebacks += own.tracebacks
    return found


def _without_quote_marks(lines: list[str]) -> list[str]:
    """A `>` with none above or below it may be pytest's mark of the failing line."""
    for _ in range(_DEEPEST_QUOTE):
        marks = [None, *map(_QUOTE.match, lines), None]
        quoted = [
            (number, mark.end())
            for number, mark in enumerate(marks[1:-1])
            if mark and (marks[number] or marks[number + 2])
        ]
        if not quoted:
            break
        for number, end in quoted:
            lines[number] = lines[number][end:]
    return lines


def _without_prefixes(reader: StackReader, lines: list[str]) -> list[str]:
    """A prefix is what stands before a frame and, but for its digits, on the lines around it."""
    done = 0
    for number, line in enumerate(lines):
        if number < done or not 0 < len(prefix := reader.prefix(line)) <= _LONGEST_PREFIX:
            continue
        prefix = prefix.translate(_SAME_DIGITS)
        first, end, width = number, number + 1, len(prefix)
        while first > done and lines[first - 1][:width].translate(_SAME_DIGITS) == prefix:
            first -= 1
        while end < len(lines) and lines[end][:width].translate(_SAME_DIGITS) == prefix:
            end += 1
        if end - first > 1:
            rests = [line[width:] for line in lines[first:end]]
            is_spaced = not any(rest[:1].strip() for rest in rests)
            lines[first:end] = [rest[1:] for rest in rests] if is_spaced else rests
            done = end
    return lines
