"""Errors that other tools name above their frames, written as CPython writes them."""

import re

# Twisted's brief form: Traceback: <class 'KeyError'>: 'size'
_TWISTED = re.compile(r"Traceback: <(?:class|type) '([\w.]{1,200}+)'>: ?(.*)")
# Sentry's Markdown: "### Exception 1", "**Type:** KeyError", "**Value:** 'size'"
_SENTRY_MARKDOWN = re.compile(
    r"^### Exception \d++\n++\*\*Type:\*\* ([\w.]++) *+\n(?:\*\*Handled:.*\n)?\*\*Value:\*\* (.*)",
    re.M,
)
# Sentry's page: "KeyError", and on the next line "'size'"
_SENTRY_PAGE = re.compile(
    r"^((?:[A-Z]++[a-z\d]++){2,}+|Exception)\n\n?(?!mechanism$|.*\.py in )(\S.*)", re.M
)
_SENTRY_FRAME = re.compile(r"\.py in [\w.<>]{1,200}+ at line \d")


def with_plain_errors(text: str) -> str:
    text = _TWISTED.sub(r"\1: \2", _SENTRY_MARKDOWN.sub(r"\1: \2", text))
    return _SENTRY_PAGE.sub(r"\1: \2", text) if _SENTRY_FRAME.search(text) else text
