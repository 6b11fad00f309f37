"""What a block is, from the text before its brace.

Macros stand anywhere in it, so among the words that could be the name, the least like one wins.
"""

import re
from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from grepo_indexer.languages.c.marks import DOT_IN_TITLE
from grepo_indexer.languages.c.parsing.names import CALLABLE, WORD, flattened, own_name, owners_in
from grepo_indexer.languages.common.assembling import Span

_NO_NAMES = frozenset(
    b"""alignas _Alignas asm __asm __asm__ __attribute __attribute__ catch decltype __declspec
    explicit for if noexcept _Pragma __pragma requires return sizeof switch throw typeof __typeof
    __typeof__ while final sealed""".split()
)
# `public:`, `private slots:`, and a line that leaves a bracket open
_BEFORE = re.compile(rb"\b(?:public|protected|private|(?i:signals|slots))\s*+:(?!:)|\((?! *+\)).*+")
# `namespace kit::io`, `extern "C"`, `EXTERN_C`
_NAMESPACE = re.compile(rb'\bnamespace\b|\bextern\s*+" *+"\s*+$|^\s*+(?:export|[A-Z_]++)\s*+$')
# `struct`, and all up to its bases: `class API(1) kit::Reader final`
_TYPE = re.compile(
    rb"\b(?P<keyword>enum(?:\s++(?:class|struct)\b)?|class|struct|union)\b"
    rb"(?P<names>(?:\s*+(?:(?!(?:class|struct|union|enum)\b)%s++|::|\( *+\))){0,24}+)"
    rb"\s*+(?::|$)" % WORD
)
_TYPE_NAME = re.compile(
    rb"(?P<owners>(?:%s++\s*+::\s*+)*+)(?P<name>%s++)\s*+(?P<list>\()?" % (WORD, WORD)
)
# The colon of `Reader(int size) noexcept : size_(size)`
_INITIALIZERS = re.compile(rb"\)[\w\s]*+:(?!:)")
# `auto twice = [](int x)`
_LAMBDA = re.compile(rb"(?<!%s)(?P<name>%s++)\s*+=\s*+\[ *+\]" % (WORD, WORD))
# In `(*handler_of(int))(int)`, `(std::max)(a, b)`, `PREFIX(read)(int)` and `NOTHROW(read(int))`
_INNER_NAME = re.compile(rb"\([\s*&]*+(?:\w++(?:\s++|\s*+::|\s*+\*)[\s*]*+){0,4}(\w++)\s*+[(),]")
# `(Suite, Name)`, `("title", "[tag]")`; but not `(void)` or `(int size)`
_ARGUMENTS = re.compile(rb'\(\s*+(?:"|(?!void\b)(\w++)\s*+(?:\)|,\s*+(?:(\w++)\s*+[,)])?))')
# The list of `NOTHROW(read(int size))`; but not that of `NOEXCEPT_IF(noexcept(read(size)))`
_HOLDS_FUNCTION = re.compile(rb"\(\s*+\w++\s*+\(\s*+(?:void\s*+\)|\w++[\s*]++\w[^()]*+\))\s*+\)")
# `REGISTER("io.read")`, and what follows it in `.body([](Arguments given) -> int {`
_REGISTERS = re.compile(rb'[A-Z][A-Z\d_]++\(\s*+"( *+)"')
_LAMBDA_HEAD = re.compile(rb"\[[&=]?\]\s*+\([^{}]*+$")
_TITLE = re.compile(rb'"( *+)"')
_IS_TEST = re.compile(rb"(?:^|_)(?:TEST|SCENARIO)(?:_|$)")
_LONGEST_LIST = 400  # Of a macro's arguments, the bytes that are read.


class Shape(Enum):
    NAMESPACE = auto()
    CLASS = auto()
    ENUM = auto()
    FUNCTION = auto()


class Head(NamedTuple):
    shape: Shape
    name: str  # With the classes that qualify it. A type may have none.
    name_span: Span
    start: int  # After what is surely no part of it.
    flags: tuple[
        str, ...
    ] = ()  # "static", "test", "registered", and "made" for one that a macro makes.


def _plainness(word: bytes) -> int:
    """`API` is likelier a macro than `__printf`, and that than `read`."""
    return -1 if word in _NO_NAMES else 0 if word.isupper() else 1 if word[:2] == b"__" else 2


class HeadReader:
    def __init__(self, source: bytes, code: bytes, namespaces: Container[str]) -> None:
        self._source, self._code, self._namespaces = source, code, namespaces

    def read(self, start: int, end: int, owner: str) -> Head | None:
        """`owner` is the short name of the class around it. None for data, or a statement."""
        text = self._code[start:end]
        flat = flattened(text)
        cut = max((found.end() for found in _BEFORE.finditer(flat)), default=0)
        start, text, flat = start + cut, text[cut:], flat[cut:]
        if found := _NAMESPACE.search(flat):
            name = flat[found.end() :].decode(errors="replace")
            return Head(Shape.NAMESPACE, name, (start, start), start)
        if b"=" in flat and b"<" not in flat:  # With `<`, a comparison has kept a template whole.
            found = _LAMBDA.search(flat)
            return found and self._head(
                Shape.FUNCTION, found["name"].decode("latin-1"), found, start
            )
        return self._type(flat, start) or self._function(text, flat, start, owner)

    def registered(self, start: int, end: int) -> Head | None:
        """A lambda that a macro registers under a name."""
        found = _REGISTERS.match(self._code, start, min(end, start + _LONGEST_LIST))
        if found and _LAMBDA_HEAD.search(self._code, max(start, end - _LONGEST_LIST), end):
            name = self._source[slice(*found.span(1))].decode(errors="replace").rpartition(".")[2]
            if name.isidentifier():
                return Head(Shape.FUNCTION, name, found.span(1), start, ("registered",))
        return None

    def _head(self, shape: Shape, name: str, found: re.Match[bytes], start: int) -> Head:
        if qualifiers := found.groupdict().get("owners"):
            name = ".".join([*owners_in(qualifiers, self._namespaces), name])
        return Head(shape, name, (start + found.start("name"), start + found.end("name")), start)

    def _type(self, flat: bytes, start: int) -> Head | None:
        found = _TYPE.search(flat)
        if not found:
            return None
        shape = Shape.ENUM if found["keyword"].startswith(b"enum") else Shape.CLASS
        words = list(_TYPE_NAME.finditer(flat, *found.span("names")))
        names = [it for it in words if not it["list"] and it["name"] not in _NO_NAMES]
        called = [it for it in words if it["list"] and it["name"] not in _NO_NAMES]
        if any(
            _plainness(it["name"]) > 1 or (names and names[0].start() < it.start()) for it in called
        ):
            return None  # `struct point origin(void)`
        if not names:
            return Head(shape, "", (start + found.start(), start + found.start()), start)
        best = max(reversed(names), key=lambda it: _plainness(it["name"]))
        return self._head(shape, best["name"].decode(errors="replace"), best, start)

    def _function(self, text: bytes, flat: bytes, start: int, owner: str) -> Head | None:
        colon = _INITIALIZERS.search(flat)
        calls = CALLABLE.finditer(flat, 0, colon.end() if colon else len(flat))
        constructor = owner.encode()

        def likelihood(found: re.Match[bytes]) -> tuple[int, bool]:
            name = found["name"]
            if name.lstrip(b"~") == constructor or found["owners"]:
                return 3, True
            if name.isupper() and _HOLDS_FUNCTION.match(text, found.start("list")):
                return 2, True
            return _plainness(name), not _ARGUMENTS.match(text, found.start("list"))

        ranked = [(likelihood(it), it.start(), it) for it in calls if it["name"] not in _NO_NAMES]
        if not ranked:
            return None
        (plainness, has_parameters), _, best = max(ranked)
        is_static = not owner and b"static" in flat[: best.start()].split()
        flags = ("static",) if is_static else ()
        is_wrapped = flat[best.end() :].lstrip()[:1] in (b"(", b"[")
        inner = _INNER_NAME.match(text, best.start("list"))
        if inner and (is_wrapped or _HOLDS_FUNCTION.match(text, best.start("list"))):
            span = start + inner.start(1), start + inner.end(1)
            return Head(Shape.FUNCTION, inner[1].decode(), span, start, flags)
        if not plainness and not has_parameters:
            return None if flat[best.end() :].strip() else self._made(text, best, start)
        return self._head(Shape.FUNCTION, own_name(text, best), best, start)._replace(flags=flags)

    def _made(self, text: bytes, macro: re.Match[bytes], start: int) -> Head | None:
        """By a macro, which is given the name: `TEST(Suite, Name)`, `BUILTIN(name)`."""
        word, (opening, closing) = macro["name"], macro.span("list")
        if b"NAMESPACE" in word or b"SUITE" in word:
            return Head(Shape.NAMESPACE, "", (start, start), start)
        flags = ("made", "test") if _IS_TEST.search(word) else ("made",)
        given = _ARGUMENTS.match(text, opening)
        title = _TITLE.search(text, opening, min(closing, opening + _LONGEST_LIST))
        if title and ("test" in flags or not (given and given[1])):
            span = start + title.start(1), start + title.end(1)
            words = self._source[slice(*span)].decode(errors="replace").split()
            name = " ".join(words).replace(".", DOT_IN_TITLE)
            return Head(Shape.FUNCTION, name, span, start, flags)
        if not given or not given[1]:
            return None
        has_owner = given[2] and b"CASE" not in word and ("test" in flags or b"METHOD" in word)
        own = 2 if has_owner else 1
        name = b".".join(given.groups()[:own]).decode()
        is_type = "test" not in flags and (b"CLASS" in word or b"STRUCT_" in word + b"_")
        span = start + given.start(own), start + given.end(own)
        return Head(Shape.CLASS if is_type else Shape.FUNCTION, name, span, start, flags)
