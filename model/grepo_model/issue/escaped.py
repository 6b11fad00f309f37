"""The escapes of a string, of JSON or of Python."""

import re

_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|x([\da-fA-F]{2})|(.))")
_MEANINGS = {"n": "\n", "r": "\r", "t": "\t", **{mark: mark for mark in "\"'\\/"}}


def unescaped(text: str) -> str:
    """Unlike `json.loads`, this takes a string that a log has cut short."""

    def meaning(escape: re.Match[str]) -> str:
        code = escape[1] or escape[2]
        return chr(int(code, 16)) if code else _MEANINGS.get(escape[3], escape[0])

    return _ESCAPE.sub(meaning, text)
