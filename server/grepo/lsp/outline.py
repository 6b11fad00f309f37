"""Where each definition of a text stands, by the parser that the index uses."""

from dataclasses import dataclass

from grepo.lsp.documents import Lines


@dataclass(frozen=True, slots=True)
class Block:
    """One `def` or `class`. Rows and columns count from 0, and columns are characters."""

    rows: range  # With its decorators.
    name_row: int
    name_start: int
    name_end: int

    @property
    def opening(self) -> range:
        """From the first decorator, which is a result's `start_line`, to the row of the name."""
        return range(self.rows.start, self.name_row + 1)


Outline = dict[str, list[Block]]  # By qualified name. Overloads and setters share one.


def outline(lines: Lines) -> Outline:
    """Code that is half typed still has one."""
    if not lines:
        return {}
    import numpy as np

    from grepo_indexer.languages.python.parsing.syntax import Syntax

    encoded = [line.encode(errors="replace") for line in lines]
    starts = np.cumsum([0, *(len(line) + 1 for line in encoded)])

    def row_of(byte: int) -> int:
        return int(starts.searchsorted(byte, "right")) - 1

    def block(span: tuple[int, int], name: tuple[int, int]) -> Block:
        row = row_of(name[0])
        start, end = (len(encoded[row][: at - starts[row]].decode(errors="ignore")) for at in name)
        return Block(range(row_of(span[0]), row_of(span[1] - 1) + 1), row, start, end)

    _, *definitions = Syntax(b"\n".join(encoded)).definitions
    found = {one.name: list(map(block, one.spans, one.name_spans)) for one in definitions}
    return {"": [Block(range(len(lines)), 0, 0, 0)], **found}
