import pytest

from grepo_model.issue.reader import Part, read_issue
from grepo_model.issue.rewriter import Usage, rewrite

ISSUE = """\
The header is skipped
Calling `io.read_header` is slow.
```
Reader(path).load(strict=True)
```
  File "io.py", line 3, in load
KeyError: 'size'
"""


def test_entities_record_how_they_are_written():
    entities = {entity.text: entity for entity in rewrite(read_issue(ISSUE)).entities}
    assert entities["io.read_header"].usage == Usage.QUOTED | Usage.CODE_LIKE
    assert entities["load"].usage == Usage.CALLED | Usage.ATTRIBUTE
    assert entities["load"].counts == [0, 0, 1, 1, 0, 0]
    assert entities["strict"].usage == Usage.ARGUMENT
    assert "The" not in entities


def test_keywords_hold_parts_and_wholes_without_stopwords():
    query = rewrite(read_issue("The parseHeader of a file is parsing headers"))
    counts = {word.text: word.counts[Part.TITLE] for word in query.keywords.values()}
    assert counts == {"parse": 2, "header": 2, "parseHeader": 1, "file": 1}


def test_each_part_of_the_issue_is_a_query():
    assert rewrite(read_issue(ISSUE)).queries == {
        Part.TITLE: "The header is skipped",
        Part.PROSE: "Calling `io.read_header` is slow.",
        Part.CODE: "Reader(path).load(strict=True)",
        Part.TRACE: "io.py load",
        Part.ERROR: "KeyError: 'size'",
    }


def test_a_long_issue_keeps_its_error_and_the_callers_hints():
    noise = "\n".join(f"we saw noise_{number} here" for number in range(2000))
    query = rewrite(
        read_issue(f"Slow\n{noise}\nKeyError: 'checksum'"), ["buffer"], ["Reader.flush"]
    )
    assert {"checksum", "buffer", "flush"} <= {word.text for word in query.keywords.values()}
    assert "Reader.flush" in {entity.text for entity in query.entities}
    assert len(query.keywords) == 400


@pytest.mark.parametrize(
    ("line", "is_defined"),
    [
        ("It fails in def peek when empty", True),
        ("class peek(Base):", True),
        ("type peek struct {", True),
        ("See `func peek(n int)` there", True),
        ("The type peek(n) is wrong", False),
        ("```\nexpected type peek but got int\n```", False),
    ],
)
def test_a_definer_that_is_also_english_counts_only_in_code(line, is_defined):
    query = rewrite(read_issue(f"Title\n{line}"))
    usages = {entity.text: entity.usage for entity in query.entities}
    assert bool(usages["peek"] & Usage.DEFINED) == is_defined
    assert ("type" in usages) == ("type" in line and not is_defined)


@pytest.mark.parametrize(
    "written", ["Reader#peek", "Reader::peek", "Reader->peek", "Reader().peek"]
)
def test_a_member_is_one_name_however_it_is_joined(written):
    assert "Reader.peek" in [entity.text for entity in rewrite(read_issue(written)).entities]
