"""A report as Markdown. Pasted on GitHub, it mentions nobody and links to no reporter's address."""

from collections.abc import Iterator

from grepo.formats.markdown_text import code, prose
from grepo.triage.report.blocks import Cell, Report, Span
from grepo_indexer.texts.secrets import REPORT_MARKER


def markdown_lines(report: Report) -> Iterator[str]:
    yield from (REPORT_MARKER, "", f"# {prose(report.title)}")
    for paragraph in report.paragraphs:
        yield from ("", prose(paragraph))
    for section in report.sections:
        yield from ("", f"## {prose(section.title)}", "", prose(section.text))
        for table in section.tables:
            yield from ("", _row(list(table.columns)), _row(["---"] * len(table.columns)))
            yield from (_row(list(map(_cell, row.cells))) for row in table.rows)


def _row(cells: list[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _cell(cell: Cell) -> str:
    return "<br>".join(" ".join(map(_span, line)) for line in cell)


def _span(span: Span) -> str:
    text = code(span.text) if span.is_code else prose(span.text)
    return f"[{text}]({span.url})" if span.url else text
