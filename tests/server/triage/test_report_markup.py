"""Whatever an issue says, it stays text in both kinds of report."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings, strategies
from markdown_it import MarkdownIt

from grepo.triage.report.blocks import Report, Row, Section, Span, Table
from grepo.triage.report.html import html_lines
from grepo.triage.report.markdown import markdown_lines

PIECES = [
    *("<b>", "</td>", "<!--", "&lt;", "![a](b)", "[a]", "(b)", "*", "_", "~~", "$", "|", "\\"),
    *("`", "``", " `a` ", " ", "\n", "a", ".", "@ann", "#12", "https://a.test", ":tada:", '"'),
]
TEXTS = strategies.lists(strategies.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


class Cells(HTMLParser):
    """The text of each cell, that part of it which is not code, and the tags in any."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.prose, self.tags, self.open = [], "", set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag == "td":
            self.texts.append("")
        elif self.open:
            self.tags.add(tag)
        if tag == "td" or self.open:
            self.open.append(tag)

    def handle_endtag(self, tag):
        del self.open[-1:]

    def handle_data(self, data):
        if self.open:
            self.texts[-1] += data
            self.prose += " " if "code" in self.open else data


def as_html(report):
    return "\n".join(html_lines(report))


def through_markdown(report):
    renderer = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return renderer.render("\n".join(markdown_lines(report)))


def visible(text):
    return re.sub(r"[` ]", "", text.replace("\n", "\\n"))


@pytest.mark.parametrize("render", [as_html, through_markdown])
@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(TEXTS)
def test_text_stays_text(render, text):
    row = Row([[[Span(text)]], [[Span(text, is_code=True)]], [[Span("end")]]])
    report = Report("Title", [], [Section("Issues", "", [Table(("A", "B", "C"), [row])])])

    cells = Cells(render(report))

    assert list(map(visible, cells.texts)) == [visible(text), visible(text), "end"]
    assert cells.tags <= {"code", "div", "bdi"}
    if render is through_markdown:  # GitHub acts on these anywhere but in code.
        assert not re.search("@ann|#12|https://|:tada:", cells.prose)
