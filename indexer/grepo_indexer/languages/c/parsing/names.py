"""Names as declarations, compilers and debuggers spell them."""

import re
from collections.abc import Container


def nested(pair: bytes, depth: int, plain: bytes = b"") -> bytes:
    """A pattern for brackets and what they hold. `plain` is for what would pass for one."""
    opening, closing = re.escape(pair[:1]), re.escape(pair[1:])
    inner = b"|" + nested(pair, depth - 1, plain) if depth > 1 else b""
    return b"%s(?:%s[^%s%s]++%s)*+%s" % (opening, plain, opening, closing, inner, closing)


ROUND = nested(b"()", 10)
WORD = rb"[\w$\x80-\xff]"
# `read(`, `Reader   ::~Reader (` in a flattened text
CALLABLE = re.compile(
    rb"(?<!%s)(?P<owners>(?:%s++\s*+::\s*+){0,8})(?P<name>(?:~ *+)?%s++)\s*+(?P<list>\( *+\))"
    % (WORD, WORD, WORD)
)
# `operator()`, `operator <<`, `operator""_km`, `operator new[]`, `operator const char*`
_OPERATOR = re.compile(
    rb"operator(?<!\woperator)\b\s*+(?:\(\s*+\)|\[\s*+\]|\"\"\s*+\w++|<=>|->\*?|<<?=?|>>?=?"
    rb"|[-+*/%^&|~!=,]{1,2}|(?:decltype\(\w++\)|[\w\s:<>,*&\[\]]){1,200}+(?=\())"
)
_ATTRIBUTE = re.compile(rb"\[\[[^\[\]]*+\]\]")  # `[[nodiscard]]`
_BRACKETS = re.compile(b"|".join((ROUND, nested(b"{}", 6), nested(b"[]", 3))))
# `<int, Pair<T, 1 << 3>>`; but no shift or comparison starts one
_ANGLES = re.compile(rb"(?=<(?<!<<)(?![<=]))" + nested(b"<>", 12, rb"<[<=]|(?<=-)>|(?<= )>= |"))
# In an operator's name: `std::`, and the spaces that part no two words
_NOT_IN_OPERATOR = re.compile(rb"\w++::|\btypename |(?<!\w) | (?!\w)")
_USUAL_NAMESPACES = frozenset({"std", "detail", "details", "internal"})


def flattened(text: bytes) -> bytes:
    """As long: with empty brackets, operators as words, and no attribute or template argument."""
    if b"operator" in text:
        text = _OPERATOR.sub(
            lambda it: b"operator".ljust(len(it[0].rstrip()), b"_").ljust(len(it[0])), text
        )
    if b"[[" in text:
        text = _ATTRIBUTE.sub(lambda it: b" " * len(it[0]), text)
    text = _BRACKETS.sub(lambda it: it[0][:1].ljust(len(it[0]) - 1) + it[0][-1:], text)
    return without_arguments(text) if b"<" in text else text


def without_arguments(text: bytes) -> bytes:
    return _ANGLES.sub(lambda it: b" " * len(it[0]), text)


def own_name(text: bytes, found: re.Match[bytes]) -> str:
    """Of a match of `CALLABLE` in the flattened `text`."""
    name = found["name"].replace(b" ", b"")
    if name.startswith(b"operator_"):
        name = text[slice(*found.span("name"))]
        if name[8:9] != b"_":
            name = without_arguments(name) if name[8:].lstrip()[:1].isalpha() else name
            name = _NOT_IN_OPERATOR.sub(b"", b" ".join(name.split()))
    return name.decode(errors="replace")


def owners_in(qualifiers: bytes, namespaces: Container[str] = ()) -> list[str]:
    """The classes of `kit::io::Reader::`. Besides known namespaces, case gives one away."""
    names = [it.strip() for it in qualifiers.decode(errors="replace").split("::")[:-1]]
    while names and (
        names[0] in namespaces
        or names[0] in _USUAL_NAMESPACES
        or (names[0].islower() and not "".join(names).islower())
    ):
        del names[0]
    return names
