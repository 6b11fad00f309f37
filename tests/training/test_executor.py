import importlib
import multiprocessing
import os
import sys

import pytest

from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

# A worker imports its function by name, which it cannot do from a test module.
WORK = """
import os

def work(index, task):
    if task.instance_id == "dies":
        os._exit(9)
    if task.instance_id == "raises":
        raise ValueError("two\\nlines")
    index.snapshot("HEAD")
    index.uses = getattr(index, "uses", 0) + 1
    return {
        "repo": index.repository.root.name,
        "use": index.uses,
        "process": os.getpid(),
        "threads": os.environ.get("OPENBLAS_NUM_THREADS"),
    }
"""


@pytest.fixture
def work(tmp_path, monkeypatch):
    (tmp_path / "sample_work.py").write_text(WORK)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("sample_work").work
    del sys.modules["sample_work"]


@pytest.fixture
def repos(make_repo, tmp_path):
    for name in ("acme__shop", "acme__bank"):
        make_repo({"app.py": "x = 1\n"}, tmp_path / name)
    return tmp_path


def task(name, year, repo="acme/shop"):
    return Task(name, repo, "HEAD", "Wrong total", "", created_at=f"{year}-01-01T00:00:00Z")


def results(work, tasks, repos, jobs):
    return {task.instance_id: result for task, result in Workers(repos, jobs).run(work, tasks)}


@pytest.mark.parametrize("jobs", [1, 2])
def test_tasks_of_a_repository_share_an_index_in_date_order(work, repos, jobs):
    tasks = [task("late", 2024), task("other", 2022, "acme/bank"), task("old", 2020)]
    found = results(work, tasks, repos, jobs)
    assert {name: (each["repo"], each["use"]) for name, each in found.items()} == {
        "old": ("acme__shop", 1),
        "late": ("acme__shop", 2),
        "other": ("acme__bank", 1),
    }
    processes = {each["process"] for each in found.values()}
    assert (len(processes), os.getpid() in processes) == (jobs, jobs == 1)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_task_is_reported_and_the_rest_goes_on(work, repos, jobs):
    tasks = [task("raises", 2020), task("fine", 2021), task("lost", 2020, "acme/gone")]
    found = results(work, tasks, repos, jobs)
    assert found["raises"] == Failure("ValueError: two lines")
    assert found["lost"].reason.startswith("no clone of acme/gone")
    assert found["fine"]["repo"] == "acme__shop"


def test_a_dead_worker_costs_only_its_task(work, repos):
    tasks = [task("dies", 2000), *(task(str(year), year) for year in range(2001, 2006))]
    found = results(work, tasks, repos, 2)
    assert "worker died (exit code 9)" in found.pop("dies").reason
    assert [each["repo"] for each in found.values()] == ["acme__shop"] * 5


def test_workers_have_one_thread_and_end_with_the_run(work, repos, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    running = Workers(repos, 2).run(work, [task(str(year), year) for year in range(2000, 2008)])
    assert next(running)[1]["threads"] == "1"
    running.close()
    assert multiprocessing.active_children() == []
    assert os.environ["OPENBLAS_NUM_THREADS"] == "8"


def test_no_tasks(work, repos):
    assert results(work, [], repos, 2) == {}
