"""A file's text as the rest of the program may see it: without what looks like a secret."""

import json
import re
from bisect import bisect_left

from grepo_indexer.languages.unparsed import Purpose

# The first line of our own reports. They quote issues, and so would match them best of all.
REPORT_MARKER = "<!-- Written by grepo triage, format 1 -->"
HIDDEN = "…"

# Each pattern is for text in small letters. A private key, or a Kubernetes manifest of secrets:
_SECRET_FILE = re.compile(
    r"private key(?: block)?-----|putty-user-key|kind\"?: \"?secret\"?,?\s*?\n"
)
_NAMES = (
    *("pass", "pwd", "secret", "token", "credential", "key", "auth"),
    *("dsn", "salt", "webhook", "identified"),
)
# What follows one of those in `db_password: x`, `"apiKey": "x"`, `TOKEN=x`, `<secret>x`,
# `PASSWORD 'x'`, `name="token" value="x"` and `IDENTIFIED BY 'x'`; but not in `author: x`
_ASSIGNS = re.compile(
    r"(?P<other>or(?!iz)|(?<=key)(?:word|board|frame)|(?<=pass)(?:ed|ing|ive))|[\w.-]{0,40}+"
    r"(?:[\"'\]]{0,2}+[ \t]{0,40}+(?:[:?]?=>?|:)|[\"']?>(?=[^<\n{])|(?: by)? (?=')"
    r"|[\"'] (?:value|content)=|[\"'], ?(?=[\"'])|\"?(?=\n[ \t]{0,40}+value:))"
)
# `--password x` and `ENV API_TOKEN x`; and among settings, `requirepass x`
_FOLLOWS = re.compile(r"[\w-]{0,40}+[ \t]++(?=\S)")
_OPTION = re.compile(r"(?: --|\b(?:env|setenv) )[\w.-]*+\Z")
_OPTION_OR_SETTING = re.compile(rf"{_OPTION.pattern}|^[ \t]*+[\w.-]*+\Z", re.MULTILINE)
_NOT_SETTINGS = (Purpose.PROGRAM, Purpose.MARKUP, Purpose.DOCUMENTATION)
# What is no value: "Bad token: please sign in", `Password:</label>`; and in code, `key = f(item)`
_SENTENCE = r"(?<=:)(?: [a-z]{1,20}+,? [a-z]| ?</)"
_NO_LITERAL = {
    Purpose.MARKUP: re.compile(_SENTENCE),
    Purpose.PROGRAM: re.compile(
        rf"{_SENTENCE}|(?<= =)=?+ [\w.]{{1,80}}+[(\[][^\"'`\n]{{0,200}}+\n"
    ),
}
# Wherever they stand: `://user:x@`, `Bearer x`, `-u user:x`, and the tokens of well-known services
_VALUES = tuple(
    map(
        re.compile,
        (
            r"://[^\s/:@]{0,100}+:([^\s@]{1,200}+)@",
            r"://(\w{20,200}+)@",
            r"bearer ([\w.~+/=-]{8,}+)",
            r"-u [\w.@-]{1,100}+:(\S++)",
            r"hooks\.slack\.com/(\S++)",
        ),
    )
)
# A long run of letters and digits is a key or a hash, and no word that an issue would quote.
_LONG_RUN = b"a" * 20
_RUNS = bytes(ord("a") if c < 128 and chr(c).isalnum() else ord(" ") for c in range(256))
_RUN = re.compile(_LONG_RUN + rb"a*+")
_DIGITS = re.compile(r"\d\D*+\d")
_INDENT = re.compile(r"[ \t]*+")
_OPENS_BLOCK = re.compile(r"\s*+(?:[|>][-+\d]*+|[\[({\\]|\"\"\"|'''|<<\S++)?\s*+")
_ASCII_LOWER = bytes(range(256)).lower()
_BEFORE = 60


def readable_text(data: bytes, purpose: Purpose) -> str | None:
    """With `\\n` line ends, and every line where it was. None if it is binary, or all secret."""
    text = data.decode(json.detect_encoding(data[:4]), "replace")
    if purpose is Purpose.SECRET or "\0" in text or text.startswith(REPORT_MARKER):
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    plain = text.encode("ascii", "replace")  # A byte for each character, so positions agree.
    small = plain.translate(_ASCII_LOWER).decode()
    if ("key" in small or "secret" in small) and _SECRET_FILE.search(small):
        return None
    spans = [found.span(1) for pattern in _VALUES for found in pattern.finditer(small)]
    runs = (found.span() for found in _RUN.finditer(plain.translate(_RUNS)))
    spans += [span for span in runs if _DIGITS.search(small, *span)]
    if purpose is not Purpose.TRANSLATION:  # There, "password" is the key of a label.
        spans += _assigned(small, purpose)
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            pieces += text[done:start], HIDDEN, "\n" * text.count("\n", start, end)
            done = end
    return "".join([*pieces, text[done:]])


def _assigned(small: str, purpose: Purpose) -> list[tuple[int, int]]:
    """From each name of a secret to the end of its line, and of any block that the line opens."""
    ends = sorted(found.end() for name in _NAMES for found in re.finditer(name, small))
    takes_value = _OPTION if purpose in _NOT_SETTINGS else _OPTION_OR_SETTING
    harmless = _NO_LITERAL.get(purpose)
    spans, number = [], 0
    while number < len(ends):
        at, number = ends[number], number + 1
        found = _ASSIGNS.match(small, at)
        if found and found["other"]:
            continue
        if not found and takes_value.search(small, max(at - _BEFORE, 0), at):
            found = _FOLLOWS.match(small, at)
        if found and not (harmless and harmless.match(small, found.end())):
            spans.append((found.end(), _end_of_value(small, found.end())))
            number = bisect_left(ends, spans[-1][1], number)
    return spans


def _end_of_value(text: str, start: int) -> int:
    def end_of_line(at: int) -> int:
        return found if (found := text.find("\n", at)) >= 0 else len(text)

    def indent(at: int) -> int:
        found = _INDENT.match(text, at)
        return len(found[0]) if found else 0

    end = end_of_line(start)
    if _OPENS_BLOCK.fullmatch(text, start, end):
        own, end = indent(text.rfind("\n", 0, start) + 1), end_of_line(end + 1)
        while end < len(text) and (indent(end + 1) > own or text.startswith("\n", end + 1)):
            end = end_of_line(end + 1)
    return end
