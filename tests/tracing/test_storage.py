"""Traces of several commits, and a store that is damaged or too new."""

import itertools
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from grepo_indexer.errors import GrepoError
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.index import Index
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces import writer
from grepo_indexer.runs.traces.opening import open_traces
from grepo_indexer.runs.traces.store import TEST_CODE

TOTAL, TAX = "tests/test_prices.py::test_total", "tests/test_prices.py::test_tax"
FUNCTIONS = [Place("shop/prices.py", name) for name in ("total", "rounded", "tax")]
CLOCK = itertools.count()


def save(project, chains, failing=()):
    """Each test called the first function of its chain, which called the next, and so on."""
    with closing(Index(project.path)) as index:
        snapshot = index.snapshot()
        recording = Recording(snapshot.listing.commit, next(CLOCK))
        for test, chain in chains.items():
            numbers = [recording.function(Place("shop/prices.py", name)) for name in chain.split()]
            calls = [recording.call(*pair) for pair in itertools.pairwise([TEST_CODE, *numbers])]
            recording.add(Place(*test.split("::")), np.array(calls), failed=test in failing)
        writer.save(index, snapshot, recording)
        return index.take_notes()


def summary(traces):
    total, rounded, _ = FUNCTIONS
    return {
        "tests": traces.test_count,
        "runs": traces.runs(FUNCTIONS),
        "failing": [place.name for place in traces.failing()],
        "callees": [place.name for place in traces.callees(total)],
        "nearest": [place.name for place in traces.tests_of(rounded, 5)],
    }


def file_of(project):
    return project.path / ".git/grepo-traces/traces.sqlite"


def test_a_revision_uses_only_its_own_traces_and_its_ancestors(project):
    project.repo.commit(message="Traced")
    save(project, {TOTAL: "total rounded", TAX: "rounded"}, failing=[TOTAL])
    project.repo.commit(message="Untraced")
    project.repo.git("branch", "side")
    project.repo.commit(message="Partly traced")
    save(project, {TOTAL: "total tax"})
    first = {
        "tests": 2,
        "runs": [1, 2, 0],
        "failing": ["test_total"],
        "callees": ["rounded"],
        "nearest": ["test_tax", "test_total"],
    }
    both = {"tests": 2, "runs": [1, 1, 1], "failing": [], "callees": ["tax"]}
    both["nearest"] = ["test_tax"]

    assert project.ask(summary, "main~3") is None
    assert [project.ask(summary, at) for at in ("main~2", "side", "main")] == [first, first, both]
    project.repo.git("switch", "-q", "side")
    assert project.ask(summary) == both


def test_a_layer_that_is_mostly_replaced_counts_for_the_rest(make_project):
    project = make_project({"tests/test_more.py": "def test_more(): pass\n"})
    save(project, {TOTAL: "total", TAX: "total", "tests/test_more.py::test_more": "rounded"})
    project.repo.commit()
    save(project, {TOTAL: "tax", TAX: "tax"})

    assert project.ask(lambda traces: traces.runs([*FUNCTIONS, Place("a.py", "b")])) == [0, 1, 2, 0]


@pytest.mark.parametrize("edit", ["write", "commit"])
def test_a_deleted_test_goes_with_the_next_run(project, edit):
    save(project, {TOTAL: "total", TAX: "tax"}, failing=[TAX])
    getattr(project.repo, edit)({"tests/test_prices.py": "def test_total(): pass\n"})
    save(project, {TOTAL: "total"})

    assert (project.failing(), project.coverage(TAX)) == ([], None)


def test_small_runs_push_out_each_other_and_not_the_full_one(project, monkeypatch):
    monkeypatch.setattr(writer, "MOST_COMMITS", 3)
    save(project, {TOTAL: "total", TAX: "tax"})
    for name in ("rounded", "tax", "rounded"):
        project.repo.commit()
        save(project, {TOTAL: name})

    found = [project.coverage(TOTAL, f"HEAD~{back}") for back in (2, 1, 0)]
    assert found == [{"total": 1}, {"tax": 1}, {"rounded": 1}]
    assert project.coverage(TAX) == {"tax": 1}


def test_an_open_index_notices_new_and_removed_traces(project):
    def runs():
        traces = open_traces(index, index.lister.listing(None))
        return traces and traces.runs(FUNCTIONS)

    with closing(Index(project.path)) as index:
        assert runs() is None
        save(project, {TOTAL: "total"})
        assert runs() == [1, 0, 0]
        save(project, {TOTAL: "tax"})
        assert runs() == [0, 0, 1]
        shutil.rmtree(file_of(project).parent)
        assert runs() is None


def test_a_folder_outside_git_keeps_them_with_the_users_data(project, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_data_path", lambda *_, **__: tmp_path)
    shutil.rmtree(project.path / ".git")
    save(project, {TOTAL: "total"})

    assert project.coverage(TOTAL) == {"total": 1}
    assert len(list(tmp_path.rglob("traces.sqlite"))) == 1


def test_a_newer_format_is_refused_untouched(project):
    save(project, {TOTAL: "total"})
    with closing(sqlite3.connect(file_of(project))) as db:
        db.execute("PRAGMA user_version = 3")
    before = file_of(project).read_bytes()

    assert project.coverage(TOTAL) is None
    assert project.notes[0].endswith("have format 3, and this grepo knows 2: upgrade grepo")
    with pytest.raises(GrepoError, match="upgrade grepo"):
        save(project, {TAX: "tax"})
    assert project.run("trace", status=1).stdout == ""
    assert file_of(project).read_bytes() == before


@pytest.mark.parametrize(
    "damage",
    [
        None,
        "UPDATE traces SET tests = x'00'",
        "UPDATE tests SET functions = substr(functions, 1, 6)",
        "DROP TABLE places",
    ],
)
def test_damage_is_a_note_and_the_next_run_starts_over(project, damage):
    save(project, {TOTAL: "total"})
    if damage:
        with closing(sqlite3.connect(file_of(project))) as db, db:
            db.execute(damage)
    else:
        file_of(project).write_bytes(b"garbage" * 1000)

    assert project.coverage(TOTAL) is None
    assert project.notes[0].startswith("cannot read the traces in ")
    assert save(project, {TAX: "tax"})[0].startswith("the earlier traces were damaged")
    assert (project.coverage(TAX), project.notes) == ({"tax": 1}, [])


def test_a_small_run_at_an_old_commit_revives_no_failure(project):
    good = (project.path / "shop/prices.py").read_text()
    broken = project.repo.commit({"shop/prices.py": good.replace("/ 5", "/ 50")})
    project.run("trace")
    project.repo.commit({"shop/prices.py": good})
    project.run("trace")

    project.repo.git("checkout", "-q", broken)
    project.run("trace", "--", "-k", "total")
    project.repo.git("checkout", "-q", "main")

    assert project.failing() == []
    assert [test.name for test in project.ask(lambda traces: traces.failing(), broken)] == [
        "test_tax"
    ]
