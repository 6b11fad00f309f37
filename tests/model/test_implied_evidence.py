"""Evidence for code that the issue does not name."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

FILES = {
    "geo/point.py": """
        class Point:
            def __eq__(self, other):
                return self.x == other.x

            def _eval_shift(self, by):
                return self.x + by

            def draw(self, linewidth):
                return quantize_stroke(self.x)
        """,
    "geo/line.py": """
        class Line:
            def __eq__(self, other):
                return self.start == other.start

            def _eval_shift(self, by):
                return self.start + by

            def paint(self):
                return quantize_stroke(self.start)
        """,
    "geo/urls.py": """
        def get_script_prefix(environ):
            return environ.root


        def plan(dry_run):
            return dry_run


        def scan(found):
            raise SyntaxError(f"stray glyph {found}")
        """,
    "geo/units.py": """
        PADDING = 3
        UNIT_ALIASES = {"furlong": 201, "fathom": 2, "parsec": 3e16}


        def look_up(key):
            return UNIT_ALIASES[key]


        def pad(text):
            return text + " " * PADDING
        """,
    "geo/filler.py": "".join(f"def filler{n}(a):\n    return a\n" for n in range(80)),
}


@pytest.fixture(scope="module")
def pipeline(make_repo):
    with closing(Index(make_repo(FILES).path)) as index:
        yield Pipeline(index)


@pytest.fixture
def marked(pipeline):
    """The functions that have some of a column."""

    def functions(issue, column):
        ranking = pipeline.rank(Request(issue))
        values = ranking.subgraph.evidence.columns[column]
        return {ranking.snapshot.names[node] for node in ranking.nodes if values[node] > 0}

    return functions


@pytest.mark.parametrize(
    ("issue", "column", "expected"),
    [
        ("Wrong results: get script prefix is ignored", "compound_name", {"get_script_prefix"}),
        ("Get script, prefix is ignored", "compound_name", set()),
        ("Passing --dry-run still writes", "compound_flag", {"plan"}),
        ("Two `Point` objects are never equal", "implied_in_class", {"Point.__eq__"}),
        ("`Point` is slow", "implied_in_class", set()),
        ("`Line.shift` moves the wrong way", "name_holds_member", {"Line._eval_shift"}),
        ("Too thin\n\n```\nshow(linewidth=2)\n```", "takes_argument", {"Point.draw"}),
        ("It fails\n\nSyntaxError: stray glyph $", "short_message_error", {"scan"}),
        ("A furlong and a fathom have the wrong size", "reads_match", {"look_up"}),
    ],
)
def test_what_each_column_marks(marked, issue, column, expected):
    assert marked(issue, column) == expected


def test_the_best_functions_point_at_code_like_their_own(marked):
    found = marked("`Point.draw` is wrong", "like_anchors")

    assert "Line.paint" in found
    assert not {"pad", "filler1"} & found


@pytest.mark.parametrize(
    ("issue", "name", "reason"),
    [
        ("Oddly, get script prefix is ignored", "get_script_prefix", 'as "get script prefix"'),
        ("Two `Point` objects are never equal", "Point.__eq__", "its class, Point, is named"),
        ("A furlong, a fathom and a parsec have the wrong size", "look_up", "uses UNIT_ALIASES"),
    ],
)
def test_it_ranks_high_and_is_given_as_a_reason(pipeline, issue, name, reason):
    results = {result.name: result for result in pipeline.localize(Request(issue, top=3)).results}

    assert any(reason in each.text for each in results[name].reasons)
