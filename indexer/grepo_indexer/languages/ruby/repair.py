"""Keeps a syntax error in its line. After one missing `end`, a parser can lose every class.

Indentation says which line an `end` closes. Each such block is then parsed by itself.
"""

import re
from collections.abc import Callable, Iterator

from grepo_indexer.languages.common.assembling import Span

# "def total", "private def net", "rate = case kind", "lines.each do |line|"
_OPENS = re.compile(
    rb"(?:[\w@]++ (?:\|\|)?= )?(?:class|module|if|unless|case|while|until|for|begin)\b"
    rb"|(?:\w++ )??def (?![\w.?!]++(?:\([^()]*+\))? =)|[^#].*\bdo(?: ?\|[^|]*+\|)?$"
)
_CLOSES = re.compile(rb"end\b(?![:?])")


def broken_lines(source: bytes, parses: Callable[[bytes], bool]) -> Iterator[Span]:
    """What to blank, so that the rest parses."""
    for block, is_closed in _blocks(source):
        texts = [source[start:end] for start, end in block]
        if parses(b"\n".join(texts)):
            continue
        inside = block
        if is_closed:
            (start, end), *inside, last = block
            if not parses(texts[0] + b"\n" + texts[-1]):  # Parameters may take several lines.
                head = re.split(rb"[(,]", texts[0], maxsplit=1)[0]
                is_kept = parses(head + b"\n" + texts[-1])
                yield from [(start + len(head), end)] if is_kept else [(start, end), last]
        for start, end in inside:
            if not parses(b"begin\n%s\nend" % source[start:end]):
                yield start, end


def _blocks(source: bytes) -> Iterator[tuple[list[Span], bool]]:
    """The lines of each, without those of the blocks inside it; and whether it has its `end`."""
    opened: list[tuple[int, list[Span]]] = [(-1, [])]  # With its indent. First, the file.
    for line in re.finditer(rb"(?m)^([ \t]*+)(\S.*)", source):
        indent, code = len(line[1]), line[2].rstrip()
        closes = _CLOSES.match(code)
        while closes and opened[-1][0] > indent:
            yield opened.pop()[1], False
        if closes and opened[-1][0] == indent:
            yield [*opened.pop()[1], line.span()], True
        elif _OPENS.match(code) and not code.endswith((b" end", b";end", b"{")):
            opened.append((indent, [line.span()]))
        else:
            opened[-1][1].append(line.span())
    yield from ((lines, False) for _, lines in opened)
