"""Data files that coverage.py and pytest-cov really wrote."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.runs.coverage_data import read_coverage
from grepo_indexer.runs.traces.writer import save

FILES = {
    "shop/lazy.py": """
        import functools


        @functools.cache
        def unused(
            default=len(""),
        ):
            return default


        def unused_one_liner(): return 1
        def one_liner(): return 2


        def used():
            return 3
    """,
    "tests/__init__.py": "",
    "tests/test_cases.py": """
        import unittest

        from shop import prices


        class Shared:
            def test_inherited(self):
                prices.total([1])


        class Cases(Shared, unittest.TestCase):
            def test_a_lazy_import(self):
                from shop import lazy
                lazy.used()

            def test_one_liner(self):
                from shop import lazy
                lazy.one_liner()
    """,
    "tests/test_parameters.py": """
        import pytest

        from shop import prices


        @pytest.fixture
        def prepared():
            prices.total([])


        @pytest.mark.parametrize("name", ["tax", "rounded"], ids=["a|b", "c.py::d"])
        def test_each(prepared, name):
            getattr(prices, name)(1)
    """,
    "lines.ini": "[run]\ndynamic_context = test_function\ncontext = py3\nrelative_files = true\n",
}
EXPECTED = {
    "Shared.test_inherited": {"total": 0, "rounded": 0},
    "Cases.test_a_lazy_import": {"used": 0},
    "Cases.test_one_liner": {"one_liner": 0},
}


@pytest.fixture(scope="module")
def measured(make_project):
    """Its `.coverage` has arcs and absolute paths; its `.coverage-lines`, lines and relative."""
    project = make_project(FILES)
    options = ("-p", "pytest_cov.plugin", "--cov=shop", "--cov-context=test", "--cov-branch")
    project.run(*options, module="pytest")
    options = ("--rcfile=lines.ini", "--data-file=.coverage-lines")
    project.run("run", *options, "-m", "unittest", "tests.test_cases", module="coverage")
    return project


def read(project, file):
    with closing(Index(project.path)) as index:
        snapshot = index.snapshot()
        recording = read_coverage(file, index, snapshot)
        save(index, snapshot, recording)
    return recording.notes


def altered(measured, folder, *statements):
    copy = folder / "data file?"
    shutil.copy(measured.path / ".coverage", copy)
    with closing(sqlite3.connect(copy)) as db, db:
        for statement in statements:
            db.execute(statement)
    return copy


def of_cases(project):
    return {name: project.coverage(f"tests/test_cases.py::{name}") for name in EXPECTED}


def test_the_contexts_of_pytest_cov(measured):
    done = measured.run("trace", "--import", ".coverage")

    assert (done.stdout, done.stderr) == ("Imported 6 tests, which ran 5 functions.\n", "")
    assert of_cases(measured) == EXPECTED
    ran = measured.coverage("tests/test_parameters.py::test_each")
    assert ran == {"total": 0, "rounded": 0, "tax": 0}


def test_dynamic_contexts_of_unittest(measured, make_project):
    project = make_project(FILES)

    assert read(project, measured.path / ".coverage-lines") == []
    assert of_cases(project) == EXPECTED


@pytest.mark.parametrize("root", ["/ci/shop/shop", r"D:\a\shop", "/env/lib/site-packages"])
def test_another_machines_root(measured, make_project, tmp_path, root):
    project = make_project(FILES)
    moved = f"UPDATE file SET path = replace(path, '{measured.path}', '{root}')"
    backslashes = r"UPDATE file SET path = replace(path, '/', '\') WHERE path LIKE 'D:%'"

    assert read(project, altered(measured, tmp_path, moved, backslashes)) == []
    assert of_cases(project) == EXPECTED


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("DELETE FROM context WHERE context != ''", "does not say which test ran what"),
        ("UPDATE context SET context = 'job' || id", "names a test of this repository"),
        ("UPDATE coverage_schema SET version = 8", "schema 8"),
        ("DROP TABLE coverage_schema", "is not a readable data file"),
        ("UPDATE file SET path = path || 'x'", "ran a function of"),
    ],
)
def test_data_that_is_of_no_use(measured, tmp_path, statement, message):
    with pytest.raises(InputError, match=message):
        read(measured, altered(measured, tmp_path, statement))


@pytest.mark.parametrize(
    ("name", "message"),
    [("lines.ini", "not a report"), ("shop", "is not a file"), ("absent", "does not exist")],
)
def test_what_is_no_data_file(measured, name, message):
    with pytest.raises(InputError, match=message):
        read(measured, measured.path / name)


def test_files_whose_lines_have_moved(measured, make_project):
    def shift(path):
        project.repo.write({path: "import os\n" + (project.path / path).read_text()})

    project = make_project(FILES)
    shift("shop/lazy.py")
    (note,) = read(project, measured.path / ".coverage")

    assert note.startswith("shop/lazy.py has changed since")
    assert project.coverage("tests/test_cases.py::Cases.test_one_liner") == {}
    shift("shop/prices.py")
    with pytest.raises(InputError, match="and 1 more have changed since"):
        read(project, measured.path / ".coverage")


def test_files_that_were_saved_here_after_the_data(measured, tmp_path):
    old = altered(measured, tmp_path)
    os.utime(old, (0, 0))

    with pytest.raises(InputError, match="changed since"):
        read(measured, old)
