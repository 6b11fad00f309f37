"""Which tests a line stands for."""

from contextlib import closing

import pytest

from grepo.engine import Engine

CASES = """\
import unittest

class Shared:
    def test_shared(self):
        pass

class Reader(unittest.TestCase):
    def setUp(self):
        pass

    @unittest.skip("slow")
    def test_empty(self):
        def inner():
            pass

class Heir(Shared, unittest.TestCase):
    size = 1

class Boom(Exception):
    class Again(Boom):
        pass
"""
PLAIN = "import pytest\n@pytest.fixture\ndef test_client():\n    pass\ndef test_it():\n    pass\n"
FILES = {"tests/test_io.py": CASES, "tests/test_plain.py": PLAIN}


@pytest.mark.parametrize(
    ("runner", "start", "separator"),
    [
        ({}, "pytest tests/test_io.py", "::"),
        ({"manage.py": ""}, "python manage.py test tests.test_io", "."),
        ({"tests/runtests.py": ""}, "python tests/runtests.py test_io", "."),
    ],
)
def test_a_test_or_else_its_class_or_else_its_file(make_repo, runner, start, separator):
    test = ["Reader", "test_empty"]
    scopes = {
        None: [],
        1: [],
        3: [],
        9: ["Reader"],
        11: test,
        14: test,
        17: ["Heir"],
        21: [],
        99: [],
    }

    with closing(Engine(make_repo(FILES | runner).path)) as engine:
        found = {line: " ".join(engine.tests_at("tests/test_io.py", line).words) for line in scopes}
        in_fixture = engine.tests_at("tests/test_plain.py", 4)

    assert found == {line: separator.join([start, *names]) for line, names in scopes.items()}
    assert in_fixture.words == ("pytest", "tests/test_plain.py")
