"""What runs before a test."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_indexer.languages.python.linking.resolver import Resolver

FILES = {
    "conftest.py": """
        @pytest.fixture(autouse=True)
        def quiet(): ...
        @pytest.fixture
        def engine(): ...
        @pytest.fixture
        def user(): ...
        def setup_module(): ...
    """,
    "other/conftest.py": "@pytest.fixture\ndef client(): ...\n",
    "tests/base.py": "class Base:\n    def setUp(self): ...\n",
    "tests/test_db.py": """
        from base import Base

        @pytest.fixture
        def session(engine, session): ...
        @fixture()
        def user(): ...
        def client(): ...
        def setup_function(): ...

        def test_chain(session): ...
        def test_nearest(user, client): ...
        @pytest.mark.usefixtures("engine")
        def test_marked(): ...
        @pytest.mark.parametrize("x", ["engine"])
        def test_only_named(x): ...

        class TestRows(Base):
            def test_method(self): ...
    """,
}
ALWAYS = ["tests/test_db.py::setup_function", "conftest.py::quiet"]


@pytest.fixture(scope="module")
def snapshot(make_repo):
    with closing(Index(make_repo(FILES).path)) as index:
        return index.snapshot()


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("test_chain", ["tests/test_db.py::session", "conftest.py::engine"]),
        ("test_nearest", ["tests/test_db.py::user"]),
        ("test_marked", ["conftest.py::engine"]),
        ("test_only_named", []),
        ("TestRows.test_method", ["tests/base.py::Base.setUp"]),
    ],
)
def test_fixtures_and_setup(snapshot, test, expected):
    node = snapshot.lookup(snapshot.file_numbers["tests/test_db.py"], test)
    before = Resolver(snapshot).before(node)
    assert sorted(map(snapshot.symbol, before)) == sorted([*expected, *ALWAYS])
