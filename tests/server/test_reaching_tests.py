"""A symbol's `tests`: those that reach it through a few calls."""

from contextlib import closing

import pytest

from grepo.engine import Engine

PROJECT = {
    "calc.py": """
        def core(): ...
        def one(): core()
        def two(): one()
        def three(): two()

        class Sheet:
            def recompute(self): ...
            def save(self): ...
            @property
            def width(self): ...

        class Chart:
            def save(self): ...
    """,
    "tests/test_calc.py": """
        from calc import Sheet, core, one, three, two

        def helper(): core()
        def test_too_far(): three()
        def test_far(): two()
        def test_by_helper(): helper()
        def test_other(): core()
        def test_core(): core()
        def test_fixture(sheet): sheet.recompute(), sheet.save()
        def test_property(): Sheet().width
    """,
}


@pytest.fixture(scope="module")
def engine(make_repo):
    with closing(Engine(make_repo(PROJECT).path)) as engine:
        yield engine


@pytest.mark.parametrize(
    ("symbol", "tests"),
    [
        ("core", ["test_core", "test_other", "test_by_helper", "test_far"]),
        ("Sheet.recompute", ["test_fixture"]),
        ("Sheet.save", []),  # That may be a chart's.
        ("Sheet.width", ["test_property"]),
    ],
)
def test_nearest_first(engine, symbol, tests):
    assert [test.name for test in engine.inspect(symbol).tests] == tests
