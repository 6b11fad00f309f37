"""The issues that a pull request says it closes, by GitHub's closing keywords."""

import re
from collections.abc import Collection, Iterable

# A comment that is never closed hides the rest of its text.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# Fixes #12, CLOSES: acme/shop#12, resolved https://github.com/acme/shop/issues/12
# but not prefixes #12, fix for #12, or the 13 of "fixes #12, #13"
_CLOSING = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?::\s*|\s+)"
    r"(?:(?P<repo>[\w.-]+/[\w.-]+)?#"
    r"|https?://(?:www\.)?(?P<host>[\w.:-]+)/(?P<linked>[\w.-]+/[\w.-]+)/issues/)"
    r"(?P<number>[1-9]\d{0,8})\b",
    re.IGNORECASE | re.ASCII,
)


def closed_numbers(texts: Iterable[str], names: Collection[str], host: str) -> list[int]:
    """Each once, in rising order. `names` are the repository's own, in lower case."""
    numbers = set()
    for text in texts:
        for match in _CLOSING.finditer(_COMMENT.sub("", text)):
            repo = match["repo"] or match["linked"]
            if (repo is None or repo.lower() in names) and (match["host"] or host).lower() == host:
                numbers.add(int(match["number"]))
    return sorted(numbers)
