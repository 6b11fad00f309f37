"""A report as one HTML page, which runs no script and loads nothing."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files

from grepo.formats.markdown_text import prose_and_code
from grepo.triage.report.blocks import Cell, Report, Span, Table
from grepo_indexer.escapes import printable
from grepo_indexer.texts.secrets import REPORT_MARKER

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def html_lines(report: Report) -> Iterator[str]:
    yield from (REPORT_MARKER, "<!doctype html>", '<html lang="en">', '<meta charset="utf-8">')
    yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
    yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
    yield '<meta name="referrer" content="no-referrer">'
    yield '<meta http-equiv="x-dns-prefetch-control" content="off">'
    yield f"<title>{_text(report.title)}</title>"
    yield f"<style>\n{files(__package__).joinpath('page.css').read_text('utf-8')}</style>"
    yield f"<h1>{_text(report.title)}</h1>"
    yield from (f"<p>{_prose(paragraph)}</p>" for paragraph in report.paragraphs)
    sections = {it.title.lower().replace(" ", "-"): it for it in report.sections}
    links = (f'<a href="#{anchor}">{_text(it.title)}</a>' for anchor, it in sections.items())
    yield f"<nav>{' '.join(links)}</nav>"
    for anchor, section in sections.items():
        yield f'<section id="{anchor}">'
        yield f'<h2>{_text(section.title)}</h2>\n<p class="aside">{_text(section.text)}</p>'
        for table in section.tables:
            yield from _table(table)
        yield "</section>"
    yield "</html>"


def _table(table: Table) -> Iterator[str]:
    headings = (f'<th class="{name.lower()}">{_text(name)}</th>' for name in table.columns)
    yield f"<table>\n<thead><tr>{''.join(headings)}</tr></thead>"
    for row in table.rows:
        start = f'<tr id="{row.anchor}">' if row.anchor else "<tr>"
        yield f"{start}{''.join(map(_cell, row.cells))}</tr>"
    yield "</table>"


def _cell(cell: Cell) -> str:
    lines = (f"<div>{' '.join(map(_span, line))}</div>" for line in cell)
    return f"<td>{''.join(lines)}</td>"


def _span(span: Span) -> str:
    """An id leads to its issue's row, and there to the tracker."""
    tag, style = "code" if span.is_code else "bdi", ' class="aside"' if span.is_aside else ""
    text = f"<{tag}{style}>{_text(span.text) if span.is_code else _prose(span.text)}</{tag}>"
    target = f"#{span.anchor}" if span.anchor else span.url
    return f'<a href="{escape(target)}">{text}</a>' if target else text


def _prose(text: str) -> str:
    pieces = prose_and_code(printable(text))
    return "".join(
        f"<code>{escape(it)}</code>" if is_code else escape(it) for it, is_code in pieces
    )


def _text(text: str) -> str:
    return escape(printable(text))
