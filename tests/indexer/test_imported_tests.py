"""A file that source imports is not a test."""

import pytest

from grepo import Localizer
from grepo_indexer.languages import Role

SPLIT = "def assign(visitor):\n    return visitor['group']\n"
REAL = "import pytest\n\ndef test_assign(): ...\n"


@pytest.fixture
def let_in(make_repo, open_index):
    def of(files):
        index = open_index(make_repo({"app/__init__.py": "", **files}).path)
        snapshot, whole = index.snapshot(tests=False), index.snapshot()
        found = {path for path in snapshot.paths if "test" in path and "run" not in path}
        for path in found:
            for one in (snapshot, whole):
                assert one.roles[one.modules[one.file_numbers[path]]] == Role.SOURCE
        return found

    return of


@pytest.mark.parametrize(
    "source",
    [
        "from app.split_test import assign",
        "from .split_test import *",
        "from . import split_test",
        "import app.split_test as split",
        "import app.split_test\napp.split_test.assign({})",
        "def serve():\n    from app import split_test",
    ],
)
def test_each_form_of_import(let_in, source):
    files = {"app/main.py": source, "app/split_test.py": SPLIT, "app/other_test.py": SPLIT}
    assert let_in(files) == {"app/split_test.py"}


def test_what_such_a_file_imports_is_source_too(let_in):
    files = {
        "app/main.py": "from app.test_link import test_link",
        "app/test_link.py": "from app import t_test\n\ndef test_link(host): ...",
        "app/t_test.py": SPLIT,
    }
    assert let_in(files) == {"app/test_link.py", "app/t_test.py"}


def test_real_tests_stay_out(let_in):
    files = {
        "app/cli.py": "from app import test_real, conftest\nfrom tests import test_plain\n",
        "app/test_real.py": REAL + "from app import a_test",
        "app/conftest.py": "from app import a_test",
        "tests/test_plain.py": "def test_it(): ...",
        "run_tests.py": "from app import a_test",
        "scripts/check.py": "from app import a_test",
        "app/util.py": "def count(a_test):\n    return a_test.size()",
        "app/a_test.py": SPLIT,
    }
    assert let_in(files) == set()


def test_it_is_ranked_for_its_frame_while_it_is_imported(make_repo):
    repo = make_repo({"app/main.py": "from app.split_test import assign\n\ndef serve(): ..."})
    repo.write({"app/split_test.py": SPLIT})
    issue = (
        'Traceback (most recent call last):\n  File "/srv/app/split_test.py", line 2, in assign\n'
        "    return visitor['group']\nKeyError: 'group'"
    )
    with Localizer(repo.path) as localizer:
        first = localizer.localize(issue).results[0]
        assert (first.name, first.reasons[0].kind) == ("assign", "traceback")
        repo.write({"app/main.py": "def serve(): ..."})
        assert "assign" not in [result.name for result in localizer.localize(issue).results]
