"""Text from issues and repositories, made safe to pass on."""

import re
import unicodedata

_SURROGATE = re.compile("[\ud800-\udfff]")
_UNDECODED_BYTES = range(0xDC80, 0xDD00)  # How Python holds a file name that is not UTF-8.


def printable(text: str) -> str:
    r"""One line that cannot steer a terminal: an escape character becomes the letters `\x1b`."""
    if text.isprintable():
        return text
    return "".join(
        character
        if character.isprintable() or unicodedata.category(character) == "Zs"
        else _spelled(character)
        for character in text
    )


def encodable(text: str) -> str:
    r"""Text that UTF-8 can carry: the file `café.py`, named in Latin-1, becomes `caf\xe9.py`."""
    return _SURROGATE.sub(lambda found: _spelled(found[0]), text)


def _spelled(character: str) -> str:
    if ord(character) in _UNDECODED_BYTES:
        return f"\\x{ord(character) & 0xFF:02x}"
    return character.encode("unicode_escape").decode()
