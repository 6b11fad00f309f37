import codecs
import html
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grepo_model.issue.formats.decode import decode_text
from grepo_model.issue.reader import Part, PathMention, read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.issue.sections import Slot

TEMPLATED = """\
Reader drops the last row
<!-- Please describe the bug.
     Search first. -->
- [x] I have searched the tracker
### Describe the bug
The last row is lost.
### Steps to reproduce
```python
# not a heading
rows = Reader(path).read()
```
**What did you expect to happen?**
Three rows.
### What happened?
Two rows.
### Possible fix
Flush the buffer.
### Versions
numpy: 1.26.4
Linux x86_64
It also fails when the file ends without a newline.
"""


def texts(issue, part):
    return [line.text for line in issue.lines if line.part is part]


def test_template_sections_go_to_the_papers_slots():
    issue = read_issue(TEMPLATED)
    assert issue.title == "Reader drops the last row"
    assert issue.sections[Slot.DESCRIPTION] == "The last row is lost."
    assert issue.sections[Slot.REPRODUCE] == "# not a heading\nrows = Reader(path).read()"
    assert issue.sections[Slot.EXPECTED] == "Three rows."
    assert issue.sections[Slot.ACTUAL] == "Two rows."
    assert issue.sections[Slot.SOLUTION] == "Flush the buffer."
    assert issue.sections[Slot.VERSION].startswith("numpy: 1.26.4")


def test_template_text_and_versions_are_not_prose():
    assert texts(read_issue(TEMPLATED), Part.PROSE) == [
        "The last row is lost.",
        "Three rows.",
        "Two rows.",
        "Flush the buffer.",
        "It also fails when the file ends without a newline.",
    ]


@pytest.mark.parametrize("ending", ["\r\n", "\r"])
def test_line_ends_do_not_matter(ending):
    assert read_issue(TEMPLATED.replace("\n", ending)) == read_issue(TEMPLATED)


def test_accents_may_be_separate_characters_as_on_macos():
    assert read_issue("cafe\u0301_size fails") == read_issue("caf\xe9_size fails")


def test_code_is_found_without_fences():
    issue = read_issue("Crash\nI ran this:\nimport pkg\nx = pkg.load('a')\nand then\n>>> x.size\n")
    assert issue.code_blocks == ("import pkg\nx = pkg.load('a')", "x.size")
    assert texts(issue, Part.PROSE) == ["I ran this:", "and then"]


def test_a_marked_first_line_is_the_title_unless_a_template_wrote_it():
    assert read_issue("# Bug in the reader\nIt fails.").title == "# Bug in the reader"
    assert read_issue("### Describe the bug\nIt fails. Always.").title == "It fails"
    assert read_issue("version").title == "version"


@pytest.mark.parametrize("heading", ["Conversion fails", "System prompt is lost", "Installing it"])
def test_only_version_lists_are_dropped(heading):
    issue = read_issue(f"Title\n### {heading}\nResult: wrong\nthreshold: 0.5\nnumpy==1.26")
    assert texts(issue, Part.PROSE)[-2:] == ["Result: wrong", "threshold: 0.5"]


def test_a_fence_may_share_a_line_with_its_code():
    issue = read_issue("Title\n```run(a) or b\nmain()```\nIt fails.")
    assert issue.code_blocks == ("run(a) or b\nmain()",)
    assert texts(issue, Part.PROSE) == ["It fails."]


def test_paths_keep_their_lines():
    issue = read_issue(
        "Title\nSee pkg\\io.py:12, `util.py` line 7 and\n"
        "https://github.com/o/r/blob/main/pkg/core.py#L40-L44"
    )
    assert issue.paths == (
        PathMention("pkg/io.py", 12),
        PathMention("util.py", 7),
        PathMention("//github.com/o/r/blob/main/pkg/core.py", 40),
    )


def test_a_link_to_documentation_names_its_symbol():
    issue = read_issue("Title\nhttps://example.org/api.html#pkg.Reader.read https://example.org/x")
    assert texts(issue, Part.PROSE)[0].split() == ["pkg.Reader.read"]


@pytest.mark.parametrize(
    "data",
    [
        "café “x”".encode(),
        codecs.BOM_UTF8 + "café “x”".encode(),
        "café “x”".encode("utf-16"),
        "café “x”".encode("utf-16-le"),
        "café “x”".encode("utf-16-be"),
        "café “x”".encode("cp1252"),
    ],
)
def test_bytes_are_read_as_editors_save_them(data):
    assert decode_text(data) == "café “x”"


def mentions(text):
    query = rewrite(read_issue(text))
    return {entity.text: entity.usage for entity in query.entities}, query.paths


def test_jiras_markup_reads_as_markdown():
    markdown = (
        "Rows are lost\n## Steps to reproduce\nCall `Reader.read` in pkg/io.py, see "
        "[docs](https://example.org/a)\n```python\nrows = load(a)\nrows\n```\nIt is wrong\n"
        "```\nno rows\n```"
    )
    jira = (
        "Rows are lost\nh2. Steps to reproduce\nCall {{Reader.read}} in pkg/io.py, see "
        "[docs|https://example.org/a]\n{code:python}rows = load(a)\nrows{code}\n"
        "{quote}It is {color:red}wrong{color}{quote}\n{noformat}no rows{noformat}"
    )
    assert mentions(jira) == mentions(markdown)
    assert read_issue(jira).code_blocks == ("rows = load(a)\nrows", "no rows")


def test_braces_in_code_are_not_jiras():
    code = 'print(f"{code} {{name}} {color}")'
    assert read_issue(f"Title\n```\n{code}\n```").code_blocks == (code,)


@pytest.mark.parametrize(
    "prose",
    [
        "Beim Aufruf von {} in {} stürzt es ab",
        "При вызове {} в {} всё падает",
        "调用{}时在{}中崩溃",
        "{}を呼ぶと{}で落ちる",
        "{}를 호출하면 {}에서 멈춘다",
    ],
)
def test_identifiers_in_prose_of_another_language(prose):
    names, paths = mentions(prose.format("Reader.read_header", "pkg/io.py:12"))
    assert "Reader.read_header" in names
    assert paths == (PathMention("pkg/io.py", 12),)


def test_backticks_keep_a_name_of_two_scripts_whole():
    assert "读取_header" in mentions("调用`读取_header`时崩溃")[0]


def test_a_title_alone():
    issue = read_issue("Reader.read drops the last row\n")
    assert [(line.part, line.text) for line in issue.lines] == [(Part.TITLE, issue.title)]
    assert issue.title == "Reader.read drops the last row"


@pytest.mark.parametrize(
    "entry",
    [
        "pkg-{}==1.26.4",
        "pkg{}==306",
        "pkg{} @ file:///tmp/build/work",
        "-e git+https://example.org/a.git@1f#egg=pkg{}",
        "pkg{}        2.0.1",
        "  - pkg{}=1.2.13=h5eee_0",
    ],
)
def test_a_thousand_lines_of_pip_freeze_add_nothing(entry):
    listing = "\n".join(map(entry.format, range(1000)))
    assert mentions(f"Rows are lost\n{listing}\nin `flush`") == mentions(
        "Rows are lost\nin `flush`"
    )


@pytest.mark.parametrize(
    "wrap",
    [
        json.dumps,
        lambda text: json.dumps(dict(zip(["title", "body"], text.split("\n", 1), strict=True))),
        lambda text: "".join(f"> {line}" for line in text.splitlines(keepends=True)),
        html.escape,
    ],
    ids=["json string", "json object", "quoted", "html"],
)
def test_a_whole_issue_may_be_wrapped(wrap):
    assert read_issue(wrap(TEMPLATED)) == read_issue(TEMPLATED)


def test_an_issue_about_escaping_keeps_its_entities():
    title = 'escape("<") gives &amp;lt; for &lt;'
    assert read_issue(title).title == title


def test_a_permalink_as_githubs_page_shows_it():
    issue = read_issue("Title\nrepo/pkg/io.py\n\n    Lines 35 to 37\n  in\n  2950f66\n")
    assert issue.paths == (PathMention("repo/pkg/io.py", 35),)


def test_logs_and_the_rest_of_a_statement_are_not_prose():
    issue = read_issue(
        "Title\nrows = load(\n    path,\n    # all of them\n)\n  - a remark\n"
        "2024-05-01 12:00:03,120 INFO starting up\nINFO:root:done"
    )
    assert texts(issue, Part.PROSE) == ["  - a remark"]


FRAGMENTS = [
    'File "a.py", line 3, in f',
    "```",
    "### Versions",
    "\n",
    "<!--",
    "-->",
    "Error: x",
    "`",
    "a.b(",
]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text() | st.sampled_from(FRAGMENTS)).map("".join))
def test_any_text_gives_a_query(text):
    query = rewrite(read_issue(text))
    assert len(query.queries) <= 5
    assert all(sum(keyword.counts) > 0 for keyword in query.keywords.values())
