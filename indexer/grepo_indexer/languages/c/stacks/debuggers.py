"""Stacks of gdb, lldb, the sanitizers and Valgrind. Each has its innermost frame first."""

import re

from grepo_indexer.languages.c.stacks.symbols import PATH, frame_at, function_in
from grepo_indexer.languages.stacks import Frame, Stacks

# "#3  0x55d1 in ", "#0 ", "* frame #2: 0x55d1 app`", "==71==    by 0x4005: "
_START = re.compile(
    r"\s*+(?:#\d++ ++(?:0x[\da-f]++ ++(?:in )?|(?=[\w:~(<].*(?:\(|\.\w++:\d)))"
    r"|(?:\* )?frame #\d++: (?:0x[\da-f]++ )?(?:[^`\s]++`(?:.*? \[inlined\] )?)?"
    r"|(?:==\d++==)? *+(?:at|by) 0x[\dA-F]++: )"
)
# " at io.c:41", " /src/io.c:41:7 (app+0x4f1)", " (io.c:41)", " at io.c:41:7 [opt]"
_PLACE = re.compile(
    rf"(?:^| )(?:at |\()?{PATH}:(?P<line>\d{{1,7}})(?::\d++)?\)?(?: [(\[][^()\]]*+[)\]])*+\s*+$"
)
# " from /lib/libkit.so", " (/lib/libkit.so+0x4f1)", " (in /lib/libkit.so)", " + 120"
_LIBRARY = re.compile(r" (?:from \S++|\((?:in )?/.*|\+ \d++)\s*+$")
# A frame of another language, or of a header without a suffix: "src/lib.rs:12", "c++/v1/vector:91"
_OTHER_PLACE = re.compile(r"\w:\d")
ERROR = re.compile(
    r"(?:ERROR|WARNING): \w++Sanitizer: |received signal SIG|terminated with signal SIG"
    r"|stop reason = (?:signal|EXC_)|^\s*+what\(\): |terminate called after throwing"
    r"|terminating (?:with|due to) uncaught exception"
    r"|^(?:==\d++==)? ?(?:Invalid (?:read|write|free)|Conditional jump or move)"
)
# "        size = 3", "No locals.", "No symbol table info available."
_VARIABLE = re.compile(r"\s++\w++ = |\s*+No (?:locals|symbol table info)")
_MOST_VARIABLES = 40
_MOST_WRAPPED = 6  # The further lines of one of gdb's frames.


def _whole(lines: list[str], number: int) -> str | None:
    """What follows the number and address of the frame that ends in this line. gdb wraps them."""
    for first in range(number, max(number - _MOST_WRAPPED, 0) - 1, -1):
        if start := _START.match(lines[first]):
            rest = [lines[first][start.end() :], *lines[first + 1 : number + 1]]
            is_over = any(_PLACE.search(line) for line in rest[:-1])
            return None if is_over else " ".join(map(str.strip, rest))
        line = lines[first]
        if not (line.lstrip().startswith(("at ", "from ")) or (line[:1] == " " and "=" in line)):
            break
    return None


def frame(lines: list[str], number: int) -> Frame | None:
    whole = _whole(lines, number)
    place = _PLACE.search(whole) if whole else None
    if not whole or not place:
        return None
    return frame_at(place["path"], place["line"], whole[: place.start()])


def is_in_stack(lines: list[str], number: int) -> bool:
    """Also the variables that `bt full` prints under each frame."""
    for line in reversed(lines[max(number - _MOST_VARIABLES, 0) : number + 1]):
        if not _VARIABLE.match(line):
            break
        number -= 1
    return number >= 0 and _whole(lines, number) is not None


def read_unplaced(lines: list[str], found: Stacks) -> None:
    """A build without debugging information still gives its functions' names."""
    for number, words in list(found.texts.items()):
        if not words and (start := _START.match(lines[number])):
            symbol = _LIBRARY.sub("", lines[number][start.end() :])
            if _OTHER_PLACE.search(symbol):
                del found.texts[number]
            elif not symbol.startswith(("std::", "__")):
                found.texts[number] = function_in(symbol) or ""
