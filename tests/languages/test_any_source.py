"""What holds of every language, on its samples and on whatever edits may make of them."""

from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from grepo_indexer.languages import all_languages, language_for
from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.languages.outline import outline_of

SAMPLES = sorted(Path(__file__).with_name("samples").iterdir())
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
BREAKERS = [*"{}()[]<>\"'`;.,:#@\\\n\0é", "/*", "*/", "//", "::", "=>", "<<<<<<< HEAD\n", "\n\n"]


@st.composite
def edited(draw, source):
    """Text is cut out, copied from elsewhere, or broken by a stray mark."""
    for _ in range(draw(st.integers(1, 4))):
        at, origin = (draw(st.integers(0, len(source))) for _ in range(2))
        copied = source[origin : origin + draw(st.integers(0, 120))]
        added = draw(
            st.sampled_from([b"", copied, b" ", b"x", draw(st.sampled_from(BREAKERS)).encode()])
        )
        source = source[:at] + added + source[at + draw(st.sampled_from([0, 0, 1, 9, 200])) :]
    return source


def texts(outline):
    return {name: (outline.kinds[name], outline.text(name)) for name in outline.texts}


def test_every_grammar_has_a_sample():
    queried = {it for it in all_languages() if isinstance(it, QueriedLanguage)}
    assert queried == {language_for(path.name) for path in SAMPLES}


@each_sample
@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(st.data())
def test_any_edit_gives_a_sound_parse_and_the_same_outline(sample, data):
    language, original = language_for(sample.name), sample.read_bytes()
    source = language.normalize(data.draw(edited(original)))
    parsed = language.parse(source)

    assert len(set(parsed.names)) == len(parsed.nodes) == len(parsed.scopes)
    assert set(language.extents(source)) == set(parsed.names[1:])
    spans = [span for scope in parsed.scopes for span in scope.spans]
    assert all(1 <= first <= last <= source.count(b"\n") + 1 for first, last in spans)
    if not language.why_skipped(source):
        expected = texts(outline_of(parsed, source))
        assert texts(language.outline(source)) == expected
        assert texts(language.outline(source, language.outline(original))) == expected


@each_sample
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
    ],
    ids=["CRLF", "BOM", "UTF-16"],
)
def test_a_file_reads_the_same_however_it_is_saved(sample, saved):
    language, data = language_for(sample.name), saved(sample.read_text("utf-8"))
    assert language.why_skipped(data) is None
    assert language.parse(language.normalize(data)) == language.parse(sample.read_bytes())


@each_sample
def test_a_broken_line_keeps_most_definitions(sample):
    language, lines = language_for(sample.name), sample.read_bytes().split(b"\n")
    whole = set(language.parse(b"\n".join(lines)).names)
    shares = []
    for at in range(len(lines)):
        for broken in (b"x = (1 +", b"<<<<<<< HEAD", b"if (x) {"):
            found = language.parse(b"\n".join([*lines[:at], broken, *lines[at:]])).names
            shares.append(len(whole.intersection(found)) / len(whole))
    assert sum(shares) / len(shares) > 0.9
