"""Backtraces, as Ruby, RSpec, Minitest, Rails and `inspect` print them."""

import re
from collections.abc import Iterator
from itertools import pairwise

from grepo_indexer.languages.common.stacks import LineStacks
from grepo_indexer.languages.stacks import Frame, Stacks

_LONGEST_LINE = 1000
_LONGEST_PATH = 300
# ":12:in `total'", and since Ruby 3.4 ":12:in 'Shop::Cart#total'". Markdown may eat the backtick.
_PLACE = re.compile(r":(\d{1,7}):in [`']?([^'`\n]{1,200}+)['`]")
# What ends just there: "C:/shop/cart.rb", or Rails' "shop (1.2.0) lib/shop/cart.rb"
_PATH = re.compile(
    r"(?<![^\s\"'\[(`,=>])(?:(?P<gem>[\w-]++) \((?P<version>\d[\w.]*+)\) )?"
    r"(?P<path>[^\s\"'\[`,=>]*+>?)$"
)
# "block (2 levels) in ", "rescue in "
_INSIDE = re.compile(r"(?:(?:block(?: \(\d++ levels\))?|rescue|ensure) in )*+")
# After the innermost frame: ": no items (ArgumentError)"
_RAISED = re.compile(r": (.*?)(?: \(([A-Z][\w:]*+)\))?$")
# "ArgumentError: no items", "NoMethodError (undefined method…):", "Errno::ENOENT - No such file"
_ERROR = re.compile(
    r"\s*+(?:#<)?(?:(?:[A-Z]\w*+::)++[A-Z]\w*+|[A-Z]\w*+(?:(?<=Error)|(?<=Exception)))"
    r"(?::(?: |$)| \(| - )"
)
_COUNTED = re.compile(r"\s*+\d++: from ")  # Ruby 2.5 to 2.7 print the outermost frame first.
_FILLER = re.compile(r"\s*+(?:\.\.\. \d++ levels\.\.\.|Traceback \(most recent call last\):)\s*+$")


class Backtraces(LineStacks):
    sign = re.compile(r":in (?<=\d:in )[`']?[^'`\n]{1,200}+['`]")
    opening = re.compile(
        r"(?<!\S)(?:(?:\d++: )?from |# )?(?:[\w-]++ \(\d[\w.]*+\) )?(?:\w:)?[^\s:]++:\d++:in "
    )

    def frame(self, lines: list[str], number: int) -> Frame | None:
        return next((frame for frame, _ in _frames(lines[number])), None)

    def is_error(self, line: str) -> bool:
        return bool(_ERROR.match(line[:_LONGEST_LINE]))

    def defined_name(self, function: str) -> str | None:
        return "" if function == "<main>" else function or None

    def read(self, lines: list[str], found: Stacks) -> None:
        """A line may hold a frame and the error, or a whole array of frames."""
        if not self.may_be_in("\n".join(lines)):
            return
        stacks: list[list[Frame]] = [[]]  # The innermost frame first.
        above, was_frame = "", False
        for number, line in enumerate(lines):
            if frames := list(_frames(line)):
                rest = line[frames[-1][1] :][:_LONGEST_LINE].rstrip()
                raised = _RAISED.match(rest) if len(frames) == 1 else None
                is_counted = was_frame and _COUNTED.match(above)
                # A message may take several lines, and its stack then goes on with "from".
                goes_on = was_frame or (len(stacks[-1]) == 1 and line.lstrip().startswith("from "))
                if not is_counted and (raised or not goes_on):
                    stacks.append([])
                at = 0 if is_counted else len(stacks[-1])
                stacks[-1][at:at] = [frame for frame, _ in frames]
                found.texts[number] = " ".join(self.words(frame) for frame, _ in frames)
                if raised:
                    error = ": ".join(filter(None, raised.groups()[::-1]))
                    found.texts[number] = found.errors[number] = error
                    found.causes.update(
                        [error] if was_frame and "from " in above and not is_counted else []
                    )
            elif not line.strip():
                continue
            elif _FILLER.match(line):
                found.texts[number] = ""
                continue
            elif self.is_error(line):
                found.texts[number] = found.errors[number] = line.strip()
            elif number - 1 in found.errors and above.endswith(":"):  # RSpec's, under its class.
                message = f"{found.errors.pop(number - 1)} {line.strip()}"
                found.texts[number - 1] = ""
                found.texts[number] = found.errors[number] = message
            above, was_frame = line.rstrip(), bool(frames)
        found.tracebacks += [_written_in_ruby(stack)[::-1] for stack in stacks if stack]


def _frames(line: str) -> Iterator[tuple[Frame, int]]:
    """Each with where it ends."""
    for place in _PLACE.finditer(line) if ":in " in line else ():
        path = _PATH.search(line, max(place.start() - _LONGEST_PATH, 0), place.start())
        if path and path["path"]:
            gem = f"gems/{path['gem']}-{path['version']}/" if path["gem"] else ""
            own = path["path"].replace("\\", "/").removeprefix("./")
            yield Frame(gem + own, int(place[1]), _function(place[2])), place.end()


def _function(label: str) -> str | None:
    """None for a block outside any method, such as an example or a route: its line tells."""
    name = _INSIDE.sub("", label, count=1)
    if name.startswith(("<main", "<top", "<class:", "<module:", "singleton class")):
        if name != label or name[0] != "<":
            return None
        return name[:-1].partition(":")[2] or "<main>"
    return name.replace("::", ".").replace("#", ".")


def _written_in_ruby(stack: list[Frame]) -> tuple[Frame, ...]:
    """A method written in C, such as `each` or `new`, is given its caller's file and line."""
    inner = (
        frame
        for frame, caller in pairwise(stack)
        if (frame.path, frame.line) != (caller.path, caller.line)
    )
    return *inner, stack[-1]
