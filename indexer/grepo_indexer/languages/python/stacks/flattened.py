"""Cuts a traceback into lines again, after an input box has turned its line ends into spaces."""

import re
from itertools import pairwise

from grepo_indexer.languages.python.stacks.frames import (
    BOX_TOP,
    frame_matches,
    matches_of_every_form,
)

# What began a line: a header, "--> 133", "   134 ", "E   ", "KeyError: ", "____ test_it ____"
_LINE_START = re.compile(
    r"(?<!\S)(?:(?:[A-Z]\w*+ ++(?=Traceback \(most recent call last\)(?!:)))?Traceback \(most"
    r"|During handling of|The above exception was|-++> ++\d|(?<=  )\d++ |~*+\^[~^]*+(?!\S)"
    r"|Exception (?:Type|Value|Location):|Traceback(?::| Switch to)|Local vars|FAILED \S++ - \S"
    r"|(?P<rule>_ _ _[_ ]*+|[_=]{5,}+ [^=]{1,200}? [_=]{5,}+)|(?P<definition>(?:async )?def \w++\()"
    r"|>   |-{20}|\.\.\.<\d++ lines>|(?<!raise )(?<!except )"
    r"(?:E ++)?(?:\w++\.){0,8}(?:[A-Z][a-z\d]*+){1,8}+(?P<colon>: ))"
)
# "KeyError", "pkg.DoesNotExist"; but not "Note" or "None"
_CLASS_NAME = re.compile(r"[a-z][A-Z]|Error|Exception|Warning")
_CARETS = re.compile(r"^[~^]++ *+")
# In rich's box: between two rows, after its bottom, and before the next box or a chain's joint
_BOX_BREAK = re.compile(
    r"(?<=[│|╮┐+]) (?=[│|╰└+])|(?:(?<=─[╯┘])|(?<=-\+)) ++(?![│|])"
    r"| (?=[╭┌+][─-]++ Traceback|During handling of|The above exception was)"
)
_INDENT_GUIDES = re.compile(r"(❱ ++\d++)(?: ++│)++")
# In an exception group: its margin, and before "+-+---- 1 ----"
_GROUP_BREAK = re.compile(r" \|(?= |$)| (?=\+ Exception Group|\+(?:-\+)?-{16})|(?<=-{36}) ")


def rows_of(line: str) -> list[str]:
    """Of a box or an exception group, whose margins show where each line began."""
    if "Traceback" not in line or ("│" not in line and "|" not in line):
        return [line]
    if (top := BOX_TOP.search(line)) and line.count(" ", top.end()) > 2:
        return _BOX_BREAK.split(_INDENT_GUIDES.sub(r"\1", line))
    if "|" in line.partition("+ Exception Group Traceback")[2]:
        return _GROUP_BREAK.split(line)
    return [line]


def unflattened(line: str) -> list[str]:
    found = frame_matches(line)
    if not found:
        return [line]
    rest = line[found[0].end() :]
    goes_on = rest[:1].isspace() and rest.strip(" \t│|*") and not found[0][0].endswith((":", "("))
    if len(found) == 1 and not goes_on and " E   " not in line:
        return [line]
    cuts, sources = _line_starts(line)
    for match in matches_of_every_form(line):
        cuts.add(match.start() - line.endswith("[", 0, match.start()))  # That opens Colab's link.
        if not match[0].endswith(":"):
            cuts.add(match.end())
            sources.add(match.end())
    pieces = []
    for start, end in pairwise(sorted(cuts | {0, len(line)})):
        if piece := _CARETS.sub("", line[start:end].strip()):
            pieces.append(f"    {piece}" if start in sources else piece)
    return pieces


def _line_starts(line: str) -> tuple[set[int], set[int]]:
    """All that are no frame's, and those of them that were indented."""
    starts, sources = set(), set()
    last_failing = line.rfind(" >   ")
    is_listing = False  # Pytest lists a function from its `def` down to the failing line.
    for found in _LINE_START.finditer(line):
        if found["rule"]:
            starts.add(found.end())
        if found["rule"] or found[0].startswith(">"):
            is_listing = False
        elif is_listing or (found["colon"] and not _CLASS_NAME.search(found[0])):
            continue
        elif found["definition"]:
            if not (found.start() < last_failing and line.endswith("    ", 0, found.start())):
                continue
            is_listing = True
            sources.add(found.start())
        starts.add(found.start())
    return starts, sources
