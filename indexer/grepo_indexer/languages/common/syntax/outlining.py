"""A file's outline for history, which is mostly the same functions over and over.

The bodies that a neighbouring version has too are cut out before parsing. That outline is taken
only if the parser finds a function's body at each cut, and no error, so it is the whole file's.
"""

from bisect import bisect_left
from itertools import accumulate, groupby

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.structure import Structure
from grepo_indexer.languages.outline import Outline
from grepo_indexer.languages.parsed import Kind

_SHORTEST_CUT = 40  # Bytes.
_MOST_MISSES = 20  # Each costs a search of the whole file.
_Placed = list[tuple[int, Span]]  # Each definition's node, and where it stands.


def outline(grammar: Grammar, source: bytes, neighbour: Outline | None) -> Outline:
    cuts = _known_bodies(source, neighbour.pieces.get("bodies", []) if neighbour else [])
    structure, placed, bodies = (cuts and _without(grammar, source, cuts)) or _whole(
        grammar.structure(source)
    )
    lines = list(map(bytes.rstrip, source.split(b"\n")))
    found = Outline(size=len(source))
    for definition in structure.definitions:
        found.texts[definition.name], found.kinds[definition.name] = [], definition.kind
    at = 0
    for node, run in groupby(_line_owners(source, placed, len(lines))):
        own = list(filter(None, lines[at : (at := at + len(list(run)))]))
        if own:
            found.texts[structure.definitions[node].name].append(b"\n".join([b"", *own]))
    if structure.clean:
        long_enough = (body for body in bodies if body[1] - body[0] >= _SHORTEST_CUT)
        found.pieces["bodies"] = [source[start:end] for start, end in long_enough]
    return found


def _known_bodies(source: bytes, bodies: list[bytes]) -> list[Span]:
    """What stands between the braces of each."""
    cuts, at, misses = [], 0, 0
    for body in bodies:
        if (start := source.find(body, at)) >= 0:
            at = start + len(body)
            cuts.append((start + 1, at - 1))
        elif (misses := misses + 1) > _MOST_MISSES:
            break
    return cuts


def _whole(structure: Structure) -> tuple[Structure, _Placed, list[Span]]:
    bodies = [
        one.body
        for one in structure.placed
        if one.kind is Kind.FUNCTION and one.body and "open" not in one.flags
        if structure.source.startswith(b"{", one.body[0])
    ]
    return structure, [(one.node, one.span) for one in structure.placed], bodies


def _without(
    grammar: Grammar, source: bytes, cuts: list[Span]
) -> tuple[Structure, _Placed, list[Span]] | None:
    edges = [0, *(at for cut in cuts for at in cut), len(source)]
    kept = [source[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    joints = list(accumulate(map(len, kept[:-1])))
    structure, placed, bodies = _whole(grammar.structure(b"".join(kept)))
    if not structure.clean or not set(bodies) >= {(at - 1, at + 1) for at in joints}:
        return None
    removed = [0, *accumulate(end - start for start, end in cuts)]

    def restored(span: Span) -> Span:
        start, end = (at + removed[bisect_left(joints, at)] for at in span)
        return start, end

    return structure, [(node, restored(span)) for node, span in placed], [*map(restored, bodies)]


def _line_owners(source: bytes, placed: _Placed, count: int) -> list[int]:
    """As `ParsedFile.owners` has them."""
    ends = sorted({at for _, (start, end) in placed for at in (start, max(start, end - 1))})
    steps = (source.count(b"\n", *pair) for pair in zip([0, *ends], ends, strict=False))
    line_of = dict(zip(ends, accumulate(steps), strict=True))
    owners = [0] * count
    for node, (start, end) in sorted(placed):
        first, last = line_of[start], line_of[max(start, end - 1)]
        owners[first : last + 1] = [node] * (last + 1 - first)
    return owners
