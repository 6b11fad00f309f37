"""A definition's code without its layout, comments, documentation and optional types."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from grepo_indexer.languages import Language

_OPENING, _CLOSING = frozenset("([{"), frozenset(")]}")
_GROUPING = frozenset("(),")  # A formatter adds and removes these as it breaks lines.
_BLOCK_END = "\n}"  # Stands for an outdent, where that ends a block.
_LONGEST_TYPE = 200  # Tokens.
_LONGEST_TARGET = 6  # `self.rows`, `private readonly rows?`
_LONGEST_STRING = 4000  # Up to here, strings side by side are one.
_PHRASE = 3
# """Reads.""", u'text', `text`; one that is never closed ends with its line, or the text
_STRING = (
    r"""[uU]?(?:"{3}(?s:[^"\\]|\\.|"(?!""))*+(?:"{3})?|'{3}(?s:[^'\\]|\\.|'(?!''))*+(?:'{3})?"""
    r"""|"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`[^`\n]*+`?)"""
)
# &'a, name, ->, ==, and the \/ of a regular expression
_OTHER = r"(?<=[&<])'\w++(?!')|\w++|[-=]>|[=!<>:]=|\\\S"

Phrases = Counter[tuple[str, ...]]


class Code(NamedTuple):
    tokens: list[str]
    lines: int

    @property
    def words(self) -> list[str]:
        return [token for token in self.tokens if token not in _GROUPING]

    def phrases(self) -> Phrases:
        """Each run of three words. Unlike lines, they outlast a reformatting."""
        words = self.words
        return Counter(zip(*(words[start:] for start in range(_PHRASE)), strict=False))

    def does_the_same(self, other: "Code") -> bool:
        """Brackets and commas count, unless lines were broken or joined. A bare call still does."""
        if self.lines == other.lines:
            return self.tokens == other.tokens
        return self.words == other.words and self._bare_calls == other._bare_calls

    @property
    def _bare_calls(self) -> int:
        return list(pairwise(self.tokens)).count(("(", ")"))


def code_of(text: bytes, language: Language) -> Code:
    has_braces = "//" in language.aside_starts
    statements = list(_statements(text.decode(errors="replace"), has_braces))
    tokens: list[str] = []
    for number, (statement, _) in enumerate(statements):
        if language.is_optionally_typed:
            is_header = not number or statements[number - 1][0][0] == "@"
            statement = _untyped(statement, language, is_header, has_braces)
        tokens += statement
    return Code(tokens, sum(lines for _, lines in statements))


@cache
def _pattern(has_braces: bool) -> re.Pattern[str]:
    # An address in a string of several lines, `https://…`, starts no comment.
    comment = r"(?<!:)//.*+|/\*(?s:[^*]|\*(?!/))*+(?:\*/)?" if has_braces else r"\#.*+"
    string = rf"(?<![&<])({_STRING})"
    return re.compile(rf"{comment}|\\\n|;|(\n[ \t]*+)|{string}|({_OTHER}|\S)")


def _statements(text: str, has_braces: bool) -> Iterator[tuple[list[str], int]]:
    """The tokens of each, and its number of lines. One goes on while a bracket is open."""
    tokens: list[str] = []
    brackets: list[str] = []
    margins: list[int] = []  # Of the statements that have opened a block with a colon.
    margin = lines = 0
    is_new_line, is_documentation = True, False
    for line_end, string, token in _pattern(has_braces).findall(f"{text}\n"):
        if line_end:
            if tokens and (not brackets or (has_braces and brackets[-1] == "{")):
                margins += [margin] * (tokens[-1] == ":" and not has_braces)
                if not is_documentation or len(tokens) > 1:
                    yield tokens, lines
                tokens, lines = [], 0
            margin, is_new_line = margin if tokens else len(line_end), True
        elif string or token:
            while not tokens and margins and margin <= margins[-1]:
                margins.pop()
                yield [_BLOCK_END], 0
            if string:
                content = string.lstrip("uU").strip("\"'").replace("\\'", "'").replace('\\"', '"')
                goes_on = tokens and tokens[-1][0] == '"' and len(tokens[-1]) < _LONGEST_STRING
                token = (tokens.pop() if goes_on else '"') + content
            elif token in _OPENING:
                brackets.append(token)
            elif token in _CLOSING:
                del brackets[-1:]
                if is_new_line and tokens[-1:] == [","]:
                    tokens.pop()
            tokens.append(token)
            is_documentation = string.endswith(('"""', "'''")) and not has_braces
            lines, is_new_line = lines + is_new_line, False
    if tokens:
        yield tokens, lines


def _untyped(tokens: list[str], language: Language, is_header: bool, has_braces: bool) -> list[str]:
    """`def f(a: int = 1) -> str:` is `def f(a=1):`, and `self.a: int = 1` is `self.a = 1`."""
    if "(" in tokens and tokens[0] != "@":
        opening = tokens.index("(")
        is_defined = any(token in language.definers for token in tokens[:opening])
        if is_header or is_defined or (has_braces and tokens[-2:] == ["=>", "{"]):
            return _untyped_header(tokens, opening, has_braces)
    if not has_braces and tokens[0] in language.stopwords and tokens[1:2] != ["."]:
        return tokens  # `if a: b = 1`
    for at, token in enumerate(tokens[:_LONGEST_TARGET]):
        if token == ":" and at:
            end = _type_end(tokens, at, ("=",))
            return tokens[:at] + tokens[end:] if tokens[end : end + 1] == ["="] else tokens
        if token != "." and not token.isidentifier():
            break
    return tokens


def _untyped_header(tokens: list[str], opening: int, has_braces: bool) -> list[str]:
    kept, at, depth = tokens[: opening + 1], opening + 1, 1
    is_default = False  # A colon there is no type's: `key=lambda row: row.price`
    while at < len(tokens) and depth:
        if depth == 1 and tokens[at] in ("=", ","):
            is_default = tokens[at] == "="
        if depth == 1 and tokens[at] == ":" and not is_default:
            at = _type_end(tokens, at, (",", "=", ")"))
        else:
            depth += (tokens[at] in _OPENING) - (tokens[at] in _CLOSING)
            kept.append(tokens[at])
            at += 1
    if tokens[at : at + 1] == [":" if has_braces else "->"]:
        at = _type_end(tokens, at, ("{", "=>") if has_braces else (":",))
    return kept + tokens[at:]


def _type_end(tokens: list[str], mark: int, ends: tuple[str, ...]) -> int:
    """Of the type that follows the token at `mark`."""
    depth = 0
    for at, token in enumerate(tokens[mark + 1 : mark + _LONGEST_TYPE], mark + 1):
        if depth <= 0 and token in ends:
            return at
        depth += (token in _OPENING or token == "<") - (token in _CLOSING or token == ">")
    return mark + 1
