"""Errors of gcc, clang and MSVC with the templates that led to them, and failed assertions."""

import re
from collections.abc import Callable
from dataclasses import replace

from grepo_indexer.languages.c.stacks.symbols import PATH, frame_at, function_in
from grepo_indexer.languages.stacks import Frame, Stacks

_LINE = r"(?P<line>\d{1,7})"
# "io.c:41:7: …", "1>io.cpp(41,7): …", "io.hpp: In function …"
_PLACED = re.compile(rf"(?:^|[\s>]){PATH}(?:[:(]{_LINE}(?:[:,]\d++)?\)? ?)?: ++(?P<message>\S.*)")
# gcc, before an error: "In member function 'int Reader::read()':"
_INSIDE = re.compile(r"In (?:[\w ]{0,30}(?:function|structor)|instantiation of) ['`](.*)")
# gcc, before an error, of the place itself: "required from 'int read()'", "required from here"
_REQUIRED = re.compile(r"(?:recursively )?(?:required|instantiated) (?:from|by)(?: '(.*))?")
# clang and MSVC, after an error, of the function that the place before is in
_REQUESTED = re.compile(
    r"(?:note|message) ?: (?:in instantiation of|see reference to|while compiling) "
    r"(?P<what>[\w ]++)'(?P<symbol>.*)'"
)
# "error: …", "fatal error C1083: …", "runtime error: …"; a test runner's "Failure" and "FAILED:"
_FAULT = re.compile(r"(?:fatal |runtime )?(?:error|ERROR)\b|FATAL ERROR|Failure\s*+$|FAILED:")
_ASSERTIONS = [
    # glibc: "app: io.c:41: int read(int): Assertion `size > 0' failed."
    re.compile(rf"(?:^|\s){PATH}:{_LINE}: (?P<symbol>.*?): (?P<message>Assertion .*)"),
    # macOS and MSVC: "Assertion failed: (size > 0), function read, file io.c, line 41."
    re.compile(
        r"(?P<message>Assertion failed: .*?)(?:, function (?P<symbol>[^,]++))?"
        rf", file {PATH}, line {_LINE}"
    ),
    # musl: "Assertion failed: size > 0 (io.c: read: 41)"
    re.compile(rf"(?P<message>Assertion failed: .*?) \({PATH}: (?P<symbol>\S+): {_LINE}\)"),
]
# "   41 |   return read(size);"
_QUOTED = re.compile(r"\s*+\d++ \| (.*)")


def read(lines: list[str], found: Stacks, words: Callable[[Frame], str]) -> None:
    """Each error is a stack: its place, and the places that asked for its template."""
    stacks: list[list[Frame]] = []  # The innermost first.
    inside, callers, is_open = "", list[Frame](), False
    for number, line in enumerate(lines):
        if number in found.texts:
            continue
        if failed := _assertion(line):
            frame = frame_at(failed["path"], failed["line"], failed["symbol"] or "")
            stacks.append([frame])
            is_open = False
            found.errors[number] = failed["message"]
            found.texts[number] = f"{failed['message']} {words(frame)}"
        elif placed := _PLACED.search(line):
            path, at, message = placed.group("path", "line", "message")
            quoted = _QUOTED.match("".join(lines[number + 1 : number + 2]))
            code = quoted[1].strip() if quoted else ""
            if not at:
                heading = _INSIDE.match(message)
                inside, callers = heading[1].rstrip(":' ") if heading else "", []
                if heading:
                    found.texts[number] = words(frame_at(path, None, inside))
            elif required := _REQUIRED.match(message):
                callers.append(frame_at(path, at, (required[1] or "").rstrip("' "), code))
                found.texts[number] = words(callers[-1])
            elif _FAULT.match(message):
                stacks.append([frame_at(path, at, inside, code), *callers])
                callers, is_open = [], True
                found.texts[number] = found.errors[number] = message
            elif (requested := _REQUESTED.match(message)) and is_open:
                if "function" in requested["what"]:
                    name = function_in(requested["symbol"])
                    stacks[-1][-1] = replace(stacks[-1][-1], function=name)
                found.texts[number] = words(stacks[-1][-1])
                stacks[-1].append(frame_at(path, at, code=code))
            elif message.startswith("warning"):
                callers, is_open = [], False
    found.tracebacks += dict.fromkeys(tuple(reversed(stack)) for stack in stacks)


def _assertion(line: str) -> re.Match[str] | None:
    patterns = _ASSERTIONS if "Assertion " in line else ()
    return next(filter(None, (pattern.search(line) for pattern in patterns)), None)
