"""A report as Markdown. Pasted on GitHub, it mentions nobody and links to no reporter's address."""

import re
from collections.abc import Iterator

from grepo.triage.report.blocks import Cell, Report, Span, prose_and_code
from grepo_indexer.escapes import printable
from grepo_indexer.texts.secrets import REPORT_MARKER

# What GitHub makes a link, a mention or an emoji of, whatever is escaped:
# "@ann", "https://a.b", "www.a.b", "#12", "GH-12", ":tada:"
_ACTIVE = re.compile(r"@|://|www\.|#\d|\bgh-\d|:[\w+-]{1,40}:", re.IGNORECASE)
# All that is markup within a line. An underscore inside a word, as in "read_all", is none.
_MARKUP = re.compile(r"[\\`*\[\]<>&~|$]|_(?![^\W_])|(?<![^\W_])_")


def markdown_lines(report: Report) -> Iterator[str]:
    yield from (REPORT_MARKER, "", f"# {_prose(report.title)}")
    for paragraph in report.paragraphs:
        yield from ("", _prose(paragraph))
    for section in report.sections:
        yield from ("", f"## {_prose(section.title)}", "", _prose(section.text))
        for table in section.tables:
            yield from ("", _row(list(table.columns)), _row(["---"] * len(table.columns)))
            yield from (_row(list(map(_cell, row.cells))) for row in table.rows)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    return "<br>".join(" ".join(map(_span, line)) for line in cell)


def _span(span: Span) -> str:
    text = _code(printable(span.text)) if span.is_code else _prose(span.text)
    return f"[{text}]({span.url})" if span.url else text


def _prose(text: str) -> str:
    pieces = prose_and_code(" ".join(printable(text).split()))
    return "".join(
        _code(piece) if is_code else " ".join(map(_word, piece.split(" ")))
        for piece, is_code in pieces
    )


def _word(word: str) -> str:
    return _code(word) if _ACTIVE.search(word) else _MARKUP.sub(r"\\\g<0>", word)


def _code(text: str) -> str:
    """A bar stands outside the code, as renderers differ on how to escape one inside a table's."""
    return r"\|".join(map(_fenced, text.split("|")))


def _fenced(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return text and f"{fence}{padding}{text}{padding}{fence}"
