"""Untrusted text in Markdown. On GitHub it mentions nobody, links nowhere and is no markup."""

import re
from collections.abc import Sequence

from grepo_indexer.escapes import printable

# What GitHub makes a link, a mention or an emoji of, whatever is escaped:
# "@ann", "https://a.b", "www.a.b", "#12", "GH-12", ":tada:"
_ACTIVE = re.compile(r"@|://|www\.|#\d|\bgh-\d|:[\w+-]{1,40}:", re.IGNORECASE)
# All that is markup within a line. An underscore inside a word, as in "read_all", is none.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|_(?![^\W_])|(?<![^\W_])_")
# "`flask run` fails", "see `--key`."; but not "a`b`c"
_QUOTED = re.compile(r"(?<![^ ])`([^` ][^`]{0,200}+)`(?=[.,:;?)]?(?: |$))")


def prose_and_code(text: str) -> list[tuple[str, bool]]:
    """Each piece, and whether it is code. Backticks are the only markup that text may have."""
    return [(piece, at % 2 == 1) for at, piece in enumerate(_QUOTED.split(text))]


def prose(text: str) -> str:
    """For the middle of a line: at its start, a dash or a number would begin a list."""
    pieces = prose_and_code(" ".join(printable(text).split()))
    return "".join(
        code(piece) if is_code else " ".join(map(_word, piece.split(" ")))
        for piece, is_code in pieces
    )


def _word(word: str) -> str:
    return code(word) if _ACTIVE.search(word) else _MARKUP.sub(r"\\\g<0>", word)


def code(text: str) -> str:
    """A bar stands outside the code, as renderers differ on how to escape one inside a table's."""
    return r"\|".join(map(_fenced, printable(text).split("|")))


def _fenced(text: str) -> str:
    fence = _fence_for(text, 1)
    padding = " " if "`" in text else ""
    return text and f"{fence}{padding}{text}{padding}{fence}"


def code_block(lines: Sequence[str], language: str) -> list[str]:
    fence = _fence_for("\n".join(lines), 3)
    return [fence + language, *map(printable, lines), fence]


def _fence_for(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
