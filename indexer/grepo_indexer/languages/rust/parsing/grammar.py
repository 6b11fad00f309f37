"""Which of Rust's items are definitions, also where a macro's call holds them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import tree_sitter_rust
from tree_sitter import Node, Parser, Range, Tree

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.grammar import Grammar
from grepo_indexer.languages.common.syntax.structure import Match, Structure
from grepo_indexer.languages.parsed import Mark
from grepo_indexer.languages.rust.parsing import attributes
from grepo_indexer.languages.rust.parsing.reading import RustReading

_KEYWORDS = """
    as async await break const continue crate dyn else enum extern false fn for if impl in let loop
    macro_rules match mod move mut pub ref return self static struct super trait true type union
    unsafe use where while _ bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128
    usize Self None
"""
_DEEPEST_MACRO = 4  # Each level parses its text once more.
_ITEM = re.compile(rb"\b(?:fn|struct|enum|union|trait|type|use|mod|static|const|macro_rules!) ")
_WHOLE = ("function", "class", "group", "invocation")
# `&'a mut io::Reader<T>` and `dyn Reader + Send` are both `Reader`
_NAMED_TYPE = re.compile(
    r"(?:[&\s]|'\w++|\*const\b|\*?mut\b|dyn\b|::|\((?=dyn ))*+(?:\w++::)*+(\w++)(?![\w(])"
)
_NOT_SHOWN = re.compile(r"(?<!\w)\w++::|'\w++ ?|[.&]")  # `&'a [io::Reader]` is `[Reader]`
_TEST_MARKS = int(Mark.TEST | Mark.TEST_CODE)
_Matches = list[tuple[int, Match]]


class RustGrammar(Grammar):
    keywords = frozenset(_KEYWORDS.split())
    receivers = ("self",)
    reader = RustReading

    def __init__(self) -> None:
        super().__init__(tree_sitter_rust.language(), Path(__file__).parent)

    def matches(self, tree: Tree, *, with_uses: bool) -> _Matches:
        """With those of the items in `cfg_rt! { … }`, which the parser leaves as tokens."""
        root = tree.root_node
        source = b" " * root.start_byte + (root.text or b"")
        found: _Matches = []
        trees = [(tree, 0)]
        for one, depth in trees:
            own = super().matches(one, with_uses=with_uses)
            found += own
            if depth and one.root_node.has_error:  # History must not cut bodies out of a guess.
                for _, match in own:
                    match |= {"open": []} if "body" in match else {}
            for call in _among_items(own) if depth < _DEEPEST_MACRO else ():
                for part in _item_ranges(source, call["invocation"][0]):
                    call["expanded"] = []
                    parser = Parser(self.language, included_ranges=[part])
                    trees.append((parser.parse(source), depth + 1))
        return found

    def structure_of(self, source: bytes, matches: _Matches, clean: bool) -> Structure:
        matches = _without_associated_types(matches)
        marks = list(_test_marks(source, matches)) if b"test" in source else []
        structure = super().structure_of(source, matches + marks, clean)
        _unmark_twins(structure, sorted(it["test_code"][0].byte_range for _, it in marks))
        return structure

    def name(self, source: bytes, node: Node) -> str:
        """An `impl` has that of its type."""
        text = super().name(source, node).removeprefix("r#")
        if text.isidentifier():
            return text
        text = source[node.start_byte : node.end_byte][:200].decode(errors="replace")
        named = _NAMED_TYPE.match(text)
        return named[1] if named else " ".join(_NOT_SHOWN.sub("", text).replace("\0", "").split())


def _among_items(matches: _Matches) -> Iterator[Match]:
    """The calls of macros that stand outside every function."""
    body_end = 0
    for _, match in matches:
        if "body" in match:
            body_end = max(body_end, match["body"][0].end_byte)
        elif "invocation" in match and match["invocation"][0].start_byte >= body_end:
            yield match


def _item_ranges(source: bytes, call: Node) -> Iterator[Range]:
    """What stands between its brackets. For `cfg_if!`, that of each branch."""
    tokens = call.child(call.child_count - 1)
    if tokens is None or tokens.child_count < 3 or not _ITEM.search(source, *tokens.byte_range):
        return
    has_branches = (first := tokens.child(1)) and first.text == b"if"
    branches = (it for it in tokens.children[1:] if source.startswith(b"{", it.start_byte))
    for part in branches if has_branches else [tokens]:
        opening, closing = part.child(0), part.child_count > 2 and part.child(part.child_count - 1)
        if opening and closing:
            yield Range(
                opening.end_point, closing.start_point, opening.end_byte, closing.start_byte
            )


def _without_associated_types(matches: _Matches) -> _Matches:
    """`type Item = u8;` in an `impl` defines no type."""
    impls = _Spans([it["impl"][0].byte_range for _, it in matches if "impl" in it])
    return [
        pair
        for pair in matches
        if "alias" not in pair[1] or not impls.hold(pair[1]["alias"][0].start_byte)
    ]


def _test_marks(source: bytes, matches: _Matches) -> Iterator[tuple[int, Match]]:
    """A match for each item of test code. That of a test itself gets `@test`."""
    spans = (it["decorator"][0].byte_range for _, it in matches if "decorator" in it)
    said = attributes.by_item(source, spans)
    said = {at: text for at, text in said.items() if re.search("test|bench|quickcheck", text)}
    for pattern, match in matches:
        if "inner_attribute" in match:
            node = match["inner_attribute"][0]
            text = source[node.start_byte : node.end_byte].decode(errors="replace")
            if attributes.is_test_code(text) and (around := node.parent):
                yield pattern, {"test_code": [around]}
        elif said and ("name" in match or "expanded" in match):
            node = next(match[it][0] for it in _WHOLE if it in match)
            if text := said.get(node.start_byte, ""):
                if "body" in match and attributes.is_test(text):
                    match["test"] = []
                if "test" in match or attributes.is_test_code(text):
                    yield pattern, {"test_code": [node]}


def _unmark_twins(structure: Structure, test_code: list[Span]) -> None:
    """A function of the program stays one, though a `#[cfg(test)]` twin stands in for it."""
    marked = _Spans(test_code)
    for definition in structure.definitions if test_code else ():
        if len(definition.spans) > 1 and not all(
            marked.hold(at) for at, _ in definition.name_spans
        ):
            definition.traits &= ~_TEST_MARKS


class _Spans:
    def __init__(self, spans: list[Span]) -> None:
        spans = sorted(spans)
        self._starts = [start for start, _ in spans]
        self._ends = [0, *accumulate((end for _, end in spans), max)]

    def hold(self, at: int) -> bool:
        return at < self._ends[bisect_right(self._starts, at)]
