"""A run replaces only the cases that it ran: one set of parameters, in one class."""

import shutil
import sqlite3
import time
from contextlib import closing

import numpy as np
import pytest

from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.index import Index
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces import writer
from grepo_indexer.runs.traces.store import TEST_CODE

CASES = """
    import os
    import pytest
    from shop import prices

    @pytest.mark.parametrize("name", ["tax", "rounded", "total"])
    def test_each(name):
        if name == os.environ.get("KILL"):
            os._exit(9)
        getattr(prices, name)([] if name == "total" else 1)
        assert name not in os.environ.get("BROKEN", "")

    class Shared:
        def test_shared(self):
            getattr(prices, self.name)(1)
            assert self.name not in os.environ.get("BROKEN", "")

    class TestTax(Shared):
        name = "tax"

    class TestRounded(Shared):
        name = "rounded"
"""
FILE = "tests/test_cases.py"
FILES = {FILE: CASES, "tests/test_prices.py": ""}
EACH, SHARED = f"{FILE}::test_each", f"{FILE}::Shared.test_shared"
WHOLE = {"tax": 1, "rounded": 1, "total": 1}, {"tax": 1, "rounded": 1}
BOTH = ["Shared.test_shared", "test_each"]
MEASURE = ("-p", "pytest_cov.plugin", "--cov=shop", "--cov-context=test")


@pytest.fixture(scope="module")
def traced(make_project):
    project = make_project(FILES)
    project.run("trace", env={"BROKEN": "rounded"})
    return project


@pytest.fixture
def project(traced, make_project):
    """Both tests have failed, for `rounded` alone."""
    project = make_project(FILES)
    shutil.rmtree(project.path / ".git")
    shutil.copytree(traced.path / ".git", project.path / ".git")
    return project


def coverage(project, at=None):
    return project.coverage(EACH, at), project.coverage(SHARED, at)


@pytest.mark.parametrize(
    ("arguments", "env", "status"),
    [
        (["-k", "tax"], {}, 0),
        ([f"{EACH}[tax]", f"{FILE}::TestTax"], {}, 0),
        (["--deselect", f"{EACH}[rounded]", "--deselect", f"{FILE}::TestRounded"], {}, 0),
        (["-x"], {"BROKEN": "tax"}, 0),
        (["--lf"], {"BROKEN": "rounded"}, 0),
        ([], {"KILL": "rounded"}, 1),
    ],
    ids=["-k", "node ids", "deselected", "-x", "--lf", "killed"],
)
def test_the_other_cases_stay(project, arguments, env, status):
    project.run("trace", "--", *arguments, env=env, status=status)

    assert (coverage(project), project.failing()) == (WHOLE, BOTH)


def test_they_stay_across_commits_and_each_revision_has_its_own(project):
    def answers(traces):
        rounded = Place("shop/prices.py", "rounded")
        tests = sorted(test.name for test in traces.tests_of(rounded, 9))
        failing = [test.name for test in traces.failing()]
        return traces.test_count, traces.runs([rounded]), tests, failing

    project.repo.commit(message="Partly traced")
    project.run("trace", "--", "-k", "tax")
    assert (coverage(project), project.ask(answers)) == (WHOLE, (2, [2], BOTH, BOTH))

    project.repo.git("switch", "-q", "-c", "side", "main~")
    project.repo.commit(message="Mended")
    project.run("trace", "--", "-k", "rounded")
    assert (coverage(project), project.ask(answers)) == (WHOLE, (2, [2], BOTH, []))
    assert (coverage(project, "main"), project.ask(answers, "main")[-1]) == (WHOLE, BOTH)


def test_a_parameter_or_a_subclass_that_is_gone_takes_its_failure_along(project):
    text = (project.path / FILE).read_text().replace('"rounded", ', "")
    project.repo.commit({FILE: text.partition("class TestRounded")[0]})
    project.run("trace", "--", "-k", "tax")

    assert (coverage(project), project.failing()) == (({"tax": 1, "total": 1}, {"tax": 1}), [])
    assert coverage(project, "HEAD~") == WHOLE


def test_small_runs_do_not_push_out_the_other_cases(project, monkeypatch):
    monkeypatch.setattr(writer, "MOST_COMMITS", 2)
    for _ in range(3):
        with closing(Index(project.path)) as index:
            recording = Recording(project.repo.commit(), time.time())
            calls = [recording.call(TEST_CODE, recording.function(Place("shop/prices.py", "tax")))]
            for test, case in ((EACH, f"{EACH}[tax]"), (SHARED, f"{FILE}::TestTax::test_shared")):
                recording.add(Place(*test.split("::")), np.array(calls), case=case)
            writer.save(index, index.snapshot(), recording)

    assert (coverage(project), project.failing()) == (WHOLE, BOTH)


@pytest.mark.parametrize("contexts", ["node ids", "functions"])
def test_an_import_keeps_other_cases_and_outcomes_and_callers(project, contexts):
    selection = ("-k", "tax or TestRounded")
    if contexts == "node ids":
        project.run(*MEASURE, *selection, module="pytest")
    else:
        project.repo.write({".coveragerc": "[run]\ndynamic_context = test_function\n"})
        project.run("run", "-m", "pytest", *selection, module="coverage")
    project.run("trace", "--import", ".coverage")

    assert (coverage(project), project.failing()) == (WHOLE, BOTH)


def test_an_import_replaces_what_it_measured(make_project):
    project = make_project({"shop/other.py": "def other():\n    pass\n"})
    test = "from shop import other, prices\ndef test_tax():\n    other.other(), prices.{}(5)\n"
    project.repo.write({"tests/test_prices.py": test.format("tax")})
    project.run("trace")
    project.repo.write({"tests/test_prices.py": test.format("rounded")})
    project.run(*MEASURE[:2], "--cov=shop.prices", MEASURE[-1], module="pytest")
    project.run("trace", "--import", ".coverage")

    assert project.coverage("tests/test_prices.py::test_tax") == {"other": 1, "rounded": 0}


def test_format_1_opens_whole_and_stays_until_all_cases_have_run(project):
    file = project.path / ".git/grepo-traces/traces.sqlite"
    with closing(sqlite3.connect(file)) as db:
        db.executescript("DROP TABLE cases; DROP TABLE partial; PRAGMA user_version = 1")
    before = file.read_bytes()
    assert (coverage(project), project.failing(), file.read_bytes()) == (WHOLE, BOTH, before)

    project.run("trace", "--", f"{EACH}[tax]", f"{FILE}::TestTax")
    assert (coverage(project), project.failing()) == (WHOLE, BOTH)
    project.run("trace", "--", "-k", "each and not tax")
    assert (coverage(project), project.failing()) == (WHOLE, ["Shared.test_shared"])
    project.run("trace")
    assert (coverage(project), project.failing()) == (WHOLE, [])
