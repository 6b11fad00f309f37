"""Which of a file's definitions are nodes, what each is called, and where it starts."""

from bisect import bisect_left
from dataclasses import dataclass, field

from tree_sitter import Node

from grepo_indexer.languages.common.assembling import Definition, Span
from grepo_indexer.languages.parsed import Kind, Mark, Trait

Match = dict[str, list[Node]]  # By capture.

_LONGEST_NAME = 400  # Qualified. Deeper nesting stays part of what holds it.
_TRAITS = {
    "property": int(Trait.PROPERTY),
    "forwards": int(Trait.FORWARDS),
    "test": int(Mark.TEST),
    "test_code": int(Mark.TEST_CODE),
}
_INHERITED = int(Mark.TEST_CODE)


@dataclass(slots=True)
class Found:
    """One definition in the text. Without a kind, it only names or marks what it holds."""

    kind: Kind | None
    name: str
    span: Span
    name_span: Span
    body: Span | None = None
    flags: set[str] = field(default_factory=set)  # The captures of its match.
    node: int = 0  # Its position, or that of the function which it is part of.
    documented_from: int = 0  # The start of the comments above it.


@dataclass(slots=True)
class _Around:
    end: int
    prefix: str
    node: int
    traits: int
    is_closed: bool  # What a function holds is part of it.


class Structure:
    """Definitions of one qualified name are one node, as overloads and `#if` twins are."""

    def __init__(
        self,
        source: bytes,
        found: list[Found],
        comments: list[Span],
        decorators: list[Span],
        clean: bool,
    ) -> None:
        self.source, self.clean = source, clean
        self.comments, self.decorators = sorted(set(comments)), sorted(set(decorators))
        self.definitions = [Definition("", Kind.MODULE, 0, [(0, len(source))])]
        self.placed: list[Found] = []  # Those that are nodes, outer ones first.
        self.nested: list[Found] = []  # Those inside a function.
        self.positions = {"": 0}
        around = [_Around(len(source) + 1, "", 0, 0, False)]
        for one in sorted(found, key=lambda one: (one.span[0], -one.span[1], bool(one.name))):
            while around[-1].end <= one.span[0]:
                around.pop()
            if inner := self._place(one, around[-1]):
                around.append(inner)
        for definition in self.definitions[1:]:
            owner = self.positions.get(definition.name.rpartition(".")[0], 0)
            definition.parent = owner if self.definitions[owner].kind is Kind.CLASS else 0

    def _place(self, one: Found, outer: _Around) -> _Around | None:
        name = one.name if "absolute" in one.flags else outer.prefix + one.name
        if outer.is_closed or len(name) > _LONGEST_NAME:
            one.node = outer.node
            self.nested.append(one)
            return None
        end, traits = min(one.span[1], outer.end), outer.traits
        for flag in one.flags & _TRAITS.keys():
            traits |= _TRAITS[flag]
        if one.kind is None:
            prefix = f"{name}." if one.name else outer.prefix
            return _Around(end, prefix, outer.node, traits & _INHERITED, False)
        one.span = self._start(one), end
        one.node = self.positions.setdefault(name, len(self.definitions))
        if one.node == len(self.definitions):
            stub = int(Trait.STUB) if one.kind is Kind.FUNCTION else 0
            self.definitions.append(Definition(name, one.kind, 0, traits=stub))
        definition = self.definitions[one.node]
        definition.spans.append(one.span)
        definition.name_spans.append(one.name_span)
        definition.traits |= traits
        if one.kind is Kind.FUNCTION:  # C's `struct stat` shares its name with `stat()`.
            definition.kind = Kind.FUNCTION
        if one.body and self.source[one.body[0] : one.body[1]].strip(b"{} \t\n"):
            definition.traits &= ~int(Trait.STUB)
        first = bisect_left(self.decorators, (one.span[0], 0))
        if first < len(self.decorators) and self.decorators[first][0] < one.name_span[0]:
            definition.traits |= 0 if traits & Trait.PROPERTY else int(Trait.DECORATED)
        self.placed.append(one)
        if one.kind is Kind.FUNCTION:
            is_closed = "open" not in one.flags
            return _Around(end, outer.prefix, one.node, traits & _INHERITED, is_closed)
        return _Around(end, f"{name}.", one.node, traits & _INHERITED, False)

    def _start(self, one: Found) -> int:
        """With the decorators that stand before it. The comments above those document it."""
        start = at = one.span[0]
        while True:
            if decorator := self._just_before(self.decorators, at):
                start = at = decorator[0]
            elif (comment := self._just_before(self.comments, at)) and self._starts_line(comment):
                at = comment[0]
            else:
                one.documented_from = at
                return start

    def _just_before(self, spans: list[Span], at: int) -> Span | None:
        """With no blank line between."""
        position = bisect_left(spans, (at, 0))
        if not position or not 0 <= at - (span := spans[position - 1])[1] < 200:
            return None
        gap = self.source[span[1] - 1 : at]  # Some grammars' comments hold their line end.
        return span if not gap[1:].strip() and gap.count(b"\n") < 2 else None

    def _starts_line(self, span: Span) -> bool:
        return not self.source[max(span[0] - 200, 0) : span[0]].rpartition(b"\n")[2].strip()
