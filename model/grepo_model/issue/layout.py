"""Gives a traceback its own lines again: out of quotes, logs and boxes, or out of one line."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from grepo_model.issue.frames import frame_matches

_DEEPEST_QUOTE = 4
_QUOTE = re.compile(r" {0,3}>>?(?: |$)")
_LONGEST_PREFIX = 200
_SAME_DIGITS = str.maketrans("123456789", "0" * 9)
# ╭──── Traceback (most recent call last) ────╮
_BOX_TOP = re.compile(r"[╭┌+][─-]++ Traceback \(most recent call last\)")
_BOX_SIDES = ("│", "|")
_WRAPPED_PLACE = re.compile(r"(\S.{0,300}?\.py:\d{1,7}) ?in ?(\S++)")
# In a flattened traceback, what began a line: a header, "--> 133", "   134 ", "E   ", "KeyError: "
_LINE_START = re.compile(
    r"(?<!\S)(?:(?:[A-Z]\w*+ ++(?=Traceback \(most recent call last\)(?!:)))?Traceback \(most"
    r"|During handling of|The above exception was|--++> ++\d|(?<=  )\d++ |~*+\^[~^]*+(?!\S)"
    r"|>   |_ _ _[_ ]*+|-{20}|(?<!raise )(?<!except )"
    r"(?:E ++)?(?:\w++\.){0,8}(?:[A-Z][a-z\d]*+){1,8}+(?P<colon>: ))"
)
# "KeyError", "pkg.DoesNotExist"; but not "Note" or "None"
_CLASS_NAME = re.compile(r"[a-z][A-Z]|Error|Exception|Warning")
_CARETS = re.compile(r"^[~^]++ *+")


def restored_lines(text: str) -> list[str]:
    lines = text.split("\n")
    if "> " in text:
        lines = _without_quote_marks(lines)
    if ".py" not in text and 'File "' not in text and "Traceback" not in text:
        return lines
    lines = _without_prefixes(lines)
    if "│" in text or "- Traceback" in text:
        lines = list(_out_of_boxes(lines))
    return [piece for line in lines for piece in _unflattened(line)]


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


def _without_prefixes(lines: list[str]) -> list[str]:
    """A prefix is what stands before a frame and, but for its digits, on the lines around it."""
    done = 0
    for number, line in enumerate(lines):
        if number < done or not (prefix := _prefix_of(line)):
            continue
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


def _prefix_of(line: str) -> str:
    found = frame_matches(line)
    opening = found[0] if found else _BOX_TOP.search(line) if "Traceback" in line else None
    if opening is None or not 0 < opening.start() <= _LONGEST_PREFIX:
        return ""
    before = line[: opening.start()].removesuffix("[")  # That opens Colab's link.
    if before.endswith(("(", '"', "'")):
        return ""
    if line.rstrip().endswith(_BOX_SIDES):
        before = before.rstrip().rstrip("│|")
    return before.rstrip().translate(_SAME_DIGITS)


def _out_of_boxes(lines: list[str]) -> Iterator[str]:
    """Rich draws a box, marks indents with bars and wraps a long path."""
    after_top = False
    for is_inside, run in groupby(lines, key=lambda line: line.lstrip().startswith(_BOX_SIDES)):
        rows = list(run)
        if not (is_inside and (after_top or "│" in rows[0])):  # A table has `|` too.
            after_top = bool(_BOX_TOP.search(rows[-1]))
            yield from rows
            continue
        rows = [row.strip().strip("│|").replace("│", " ").rstrip() for row in rows]
        for _, paragraph in groupby(rows, key=bool):
            wrapped = list(paragraph)
            place = _WRAPPED_PLACE.fullmatch("".join(row.strip() for row in wrapped))
            yield from [f"{place[1]} in {place[2]}"] if place else wrapped


def _unflattened(line: str) -> list[str]:
    """An input box turns line ends into spaces."""
    found = frame_matches(line)
    if not found:
        return [line]
    rest = line[found[0].end() :]
    goes_on = rest[:1].isspace() and rest.strip(" \t│|*") and not found[0][0].endswith((":", "("))
    if len(found) == 1 and not goes_on:
        return [line]
    cuts = {0, len(line)}
    for match in found:
        cuts |= {match.start()} if match[0].endswith(":") else set(match.span())
    for start in _LINE_START.finditer(line):
        if not start["colon"] or _CLASS_NAME.search(start[0]):
            cuts.add(start.start())
    ends = {match.end() for match in found}
    pieces = []
    for start_at, end_at in pairwise(sorted(cuts)):
        if piece := _CARETS.sub("", line[start_at:end_at].strip()):
            pieces.append(f"    {piece}" if start_at in ends else piece)
    return pieces
