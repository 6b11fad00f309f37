"""Issues and tracebacks that arrive inside a string, of JSON or of Python."""

import json
import re

_FIELDS = ("title", "summary", "body", "description")
# An escaped line end or colour. In a path such as pkg\new\node.py, a small letter comes next.
_ESCAPED_LINES = re.compile(r"(?<!\\)\\(?:n[ A-Z\\/]|(?:u001b|x1b)\[)")
# File "io.py", line 133; io.py:133: in read; --> 133
_TRACE = re.compile(
    r"Traceback \(most recent|\", line \d|\.py(?::\d++[:, ]|, line \d|\\?\"? in [\w<])"
    r"|\\n-++> ++\d|\\(?:u001b|x1b)\["
)
_SINGLE_QUOTED = re.compile(r"""File "|^\s*+'|(?<!\\)\\'""")  # As by `repr`, and never in JSON.
_DRIVE = re.compile(r"\b[A-Z]:\\(?!\\)")
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", **{mark: mark for mark in "\"'\\/"}}
_STRINGS = {
    quote: re.compile(rf"(?<!\\){quote}((?:[^{quote}\\]++|\\.)*+)(?:{quote}|\\?$)")
    for quote in "\"'"
}


def out_of_strings(text: str) -> str:
    text = _out_of_json(text)
    if "\\" not in text or not _ESCAPED_LINES.search(text):
        return text
    return "\n".join(_unquoted(line) if _holds_trace(line) else line for line in text.split("\n"))


def _out_of_json(text: str) -> str:
    """The whole issue, as `gh issue view --json title,body` or `jq .body` prints it."""
    if not text.lstrip().startswith(('"', "{")):
        return text
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    if isinstance(value, str):
        return value
    if not any(isinstance(value.get(field), str) for field in ("body", "description")):
        return text
    return "\n".join(value[field] for field in _FIELDS if isinstance(value.get(field), str))


def _holds_trace(line: str) -> bool:
    return bool(_ESCAPED_LINES.search(line) and _TRACE.search(line) and not _DRIVE.search(line))


def _unquoted(line: str) -> str:
    """The string's lines stand between what came before it and what came after."""
    strings = _STRINGS["'" if _SINGLE_QUOTED.search(line) else '"']
    opened = strings.sub(
        lambda found: f"\n{_unescaped(found[1])}\n" if _holds_trace(found[1]) else found[0], line
    )
    return _unescaped(line) if opened == line else opened  # It was copied without its quotes.


def _unescaped(text: str) -> str:
    """Unlike `json.loads`, this takes a string that a log has cut short."""

    def meaning(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _MEANINGS.get(escape[3], escape[0])

    return _ESCAPE.sub(meaning, text)
