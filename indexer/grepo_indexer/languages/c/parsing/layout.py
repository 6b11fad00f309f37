"""A file's definitions, from its braces and its `#define`s. No function's body is read."""

import re

from grepo_indexer.languages.c.parsing.heads import Head, HeadReader, Shape
from grepo_indexer.languages.c.parsing.lexing import lex
from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.structure import Found, Structure
from grepo_indexer.languages.parsed import Kind

_BRACE = re.compile(rb"[{}]")
# After a block that is only part of a declaration: `size_{1},`, `= {})`, `is_small<T>{}>`
_GOES_ON = re.compile(rb"\s*+[,>){.(&|+\-=?<%/^]")
_VALUE = re.compile(rb"[^;]++(?<=\});")  # That of `int size GUARDED_BY(lock){0};`
_NEXT = re.compile(rb"\s*+")
_BLANK_LINE = re.compile(rb"(?s:.*)\n[ \t]*+\n")  # The last.
# `copy(from, to) char`, where the parameters' types follow the list
_OLD_STYLE = re.compile(rb"\w\s*+\(\s*+\w++(?:\s*+,\s*+\w++)*+\s*+\)(?=\s*+\w)")
# `) const override = 0;`
_PURE = re.compile(rb"\)[\w\s&]*+=\s*+0\s*+;")
# `} PACKED point_t, *point_p;`
_TYPEDEF_NAME = re.compile(rb"(?:[\s*]*+\w++(?:\s*+\([^;{}]{0,80}\))?(?=[\s*]++\w))?[\s*]*+(\w++)")
_HANDLER = re.compile(rb"\s*+catch\s*+\([^(){}]*+\)\s*+(?=\{)")
_USING = re.compile(rb"using\s++namespace\s++([\w:]++)")
_WORD = re.compile(r"\w+")
# `MAX(a, b)`, `LIMIT`
MACRO = re.compile(rb"(?P<name>\w++)(?:\((?P<parameters>[^()]*+)\))?")
_LONGEST_OLD_STYLE = 2000  # Bytes.
_LONGEST_NAME = 200
_DEEPEST = 40


class Layout:
    def __init__(self, source: bytes) -> None:
        self.source, self.lexed = source, lex(source)
        self.code = code = self.lexed.code
        used = b" ".join(_USING.findall(code)).decode()
        self.namespaces = set(_WORD.findall(used))  # Those that the file opens, or uses.
        self.opened: list[str] = []
        self.found: list[Found] = []
        self.bodies: list[Span] = []  # Of functions, in order.
        self.tables: list[Span] = []  # The other blocks that are not entered.
        self._heads = HeadReader(source, code, self.namespaces)
        self._ends: dict[int, int] = {}
        unclosed = []
        for brace in _BRACE.finditer(code):
            if brace[0] == b"{":
                unclosed.append(brace.start())
            elif unclosed:
                self._ends[unclosed.pop()] = brace.end()
        self._read(0, len(code), "", 0, is_private=False)
        self._add_macros()
        self.structure = Structure(source, self.found, self.lexed.comments, [], self.lexed.clean)

    def _read(self, at: int, end: int, owner: str, depth: int, *, is_private: bool) -> None:
        """What a file, a namespace or a class holds."""
        code, start, last = self.code, at, at
        while (brace := code.find(b"{", at, end)) >= 0:
            start = self._next(max(start, code.rfind(b";", at, brace) + 1))
            self._add_pure(at, brace, owner)
            at = self._ends.get(brace, brace + 1)
            if not _GOES_ON.match(code, at, end):
                head = self._heads.read(start, brace, owner) or self._old_style(last, start, brace)
            elif (head := self._heads.registered(start, brace)) is None:
                self.tables.append((brace, at))
                continue
            if head is None or ("made" in head.flags and _VALUE.match(code, brace, at + 1)):
                self.tables.append((brace, at))
            elif head.shape is Shape.FUNCTION:
                while (handler := _HANDLER.match(code, at, end)) and handler.end() in self._ends:
                    at = self._ends[handler.end()]
                self.bodies.append((brace, at))
                is_hidden = is_private and not owner
                self._add(
                    head._replace(flags=head.flags + ("static",) * is_hidden), at, (brace, at)
                )
            elif depth < _DEEPEST:
                self._enter(head, (brace, at), depth + 1, is_private)
            start = last = at
        self._add_pure(at, end, owner)

    def _enter(self, head: Head, block: Span, depth: int, is_private: bool) -> None:
        start, end = block
        if head.shape is Shape.NAMESPACE:
            names = _WORD.findall(head.name)
            self.opened += names
            self.namespaces.update(names)
            is_private |= self.code[head.start : start].rstrip().endswith(b"namespace")
            self._read(start + 1, end - 1, "", depth, is_private=is_private)
            return
        is_typedef = b"typedef" in self.code[head.start : start]
        if is_typedef and (alias := _TYPEDEF_NAME.match(self.code, end)):
            end = alias.end()
            if not head.name:
                head = head._replace(name=alias[1].decode(), name_span=alias.span(1))
        self._add(head, end, block)
        if head.name and head.shape is Shape.CLASS:
            owner = head.name.rpartition(".")[2]
            self._read(start + 1, block[1] - 1, owner, depth, is_private=False)

    def _add(self, head: Head, end: int, body: Span | None) -> None:
        """It starts after any blank line, above which a macro stands for a statement of its own."""
        before = min(head.name_span[0], body[0] if body else end)
        gap = _BLANK_LINE.match(self.source, self._next(head.start), before)
        span = min(self._next(gap.end() if gap else head.start), before), end
        kind = Kind.FUNCTION if head.shape is Shape.FUNCTION else Kind.CLASS
        if 0 < len(head.name) <= _LONGEST_NAME:
            self.found.append(Found(kind, head.name, span, head.name_span, body, set(head.flags)))

    def _next(self, at: int) -> int:
        found = _NEXT.match(self.code, at)
        return found.end() if found else at

    def _old_style(self, last: int, start: int, brace: int) -> Head | None:
        if start < brace:
            return None
        lists = _OLD_STYLE.finditer(self.code, max(last, start - _LONGEST_OLD_STYLE), start)
        end = max((found.end() for found in lists), default=last)
        head = self._heads.read(max(last, self.code.rfind(b";", last, end) + 1), end, "")
        return head if head and head.shape is Shape.FUNCTION else None

    def _add_pure(self, start: int, end: int, owner: str) -> None:
        """A pure virtual function is the only declaration that no definition stands for."""
        for found in _PURE.finditer(self.code, start, end) if owner else ():
            start = max(start, self.code.rfind(b";", start, found.start()) + 1)
            head = self._heads.read(start, found.start() + 1, owner)
            if head and head.shape is Shape.FUNCTION:
                self._add(head, found.end(), None)

    def _add_macros(self) -> None:
        """Those with parameters. One that a function defines for itself is part of it."""
        for start, at, text in self.lexed.defines:
            macro, end = MACRO.match(text), at + len(text)
            if macro and macro["parameters"] is not None and len(macro["name"]) <= _LONGEST_NAME:
                spans = (start, end), (at, at + macro.end("name")), (at + macro.end(), end)
                self.found.append(
                    Found(Kind.FUNCTION, macro["name"].decode(), *spans, {"absolute"})
                )
