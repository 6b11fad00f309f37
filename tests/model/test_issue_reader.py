import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grepo_model.issue.decode import decode_text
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
