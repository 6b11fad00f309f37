"""Panics, goroutine dumps, race reports, and the stacks that error packages print."""

import re

from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.stacks import Frame

# "\t/home/me/kit/io/read.go:41 +0x1d"
_PLACE = re.compile(
    r"\s*+(?P<path>(?:\w:)?[^:]+?\.go):(?P<line>\d{1,7})(?: \+0x\w++(?: \w+=\w++)*+)?\s*+$"
)
# "example.org/kit/io.(*Reader).Read(0xc000010000)", "created by main.serve in goroutine 1"
_FUNCTION = re.compile(
    r"\s*+(?:created by )?(?:[\w.%~-]++/)*+[\w%-]++\.(?P<name>(?:\(\*[\w\[\].]++\))?[\w.\[\]·-]++)"
    r"(?:\([^()]*+\)| in goroutine \d++)?\s*+$"
)
# ".func1.2", ".gowrap1", "-fm", "[...]" and a pointer's brackets are not in the source
_NOT_WRITTEN = re.compile(
    r"\[\.\.\.\]|[(*)]|-(?:fm|range\d+)|\.(?:(?:func|gowrap|deferwrap)?\d+)\b.*"
)
_ERROR = re.compile(r"\s*+(?:panic|fatal error|WARNING): (?!$)|.{0,60}http: panic serving ")
_FILLER = re.compile(r"\s*+(?:\[signal SIG|panic\(|\.\.\.(?:additional|\d++) frames elided)")
_GOROUTINE = re.compile(r"\s*+goroutine \d++ .*\]:")


class Goroutines(LineStacks):
    sign = re.compile(r"\.go:\d++(?: \+0x|\s*+$|\\n)", re.MULTILINE)
    opening = re.compile(r"goroutine \d++ \[|(?<=\s)\S+\.go:\d++ \+0x")

    def frame(self, lines: list[str], number: int) -> Frame | None:
        """A function's line, and under it that of its file."""
        place = _PLACE.match(lines[number]) if ".go:" in lines[number] else None
        above = next(filter(str.strip, reversed(lines[max(number - 2, 0) : number])), "")
        function = place and _FUNCTION.match(above)
        if not place or not (function or "+0x" in lines[number]):
            return None
        name = _NOT_WRITTEN.sub("", function["name"]) if function else None
        return Frame(place["path"].replace("\\", "/"), int(place["line"]), name)

    def is_filler(self, line: str) -> bool:
        return bool(_FILLER.match(line))

    def is_lead(self, lines: list[str], number: int) -> bool:
        below = next(filter(str.strip, lines[number + 1 : number + 3]), "")
        return ".go:" in below and bool(_FUNCTION.match(lines[number]) and _PLACE.match(below))

    def is_heading(self, line: str) -> bool:
        return bool(_GOROUTINE.match(line))

    def is_error(self, line: str) -> bool:
        return bool(_ERROR.match(line))

    def defined_name(self, function: str) -> str | None:
        """A package's variables are set up in `init`, or in `glob.`, which has no name."""
        return None if function in ("", "init") or function.startswith("glob.") else function
