"""A Dask cluster and `torchrun`, both on loopback."""

import os
import socket
import subprocess
import sys
from dataclasses import replace

import dask
import numpy as np
import pytest
import torch
from distributed import LocalCluster

from grepo_indexer.errors import InputError
from grepo_training.fitting.checkpoint import read_checkpoint
from grepo_training.fitting.fit import fit, validate
from grepo_training.fitting.prepared import prepare
from grepo_training.fitting.team import Team, lone_team
from grepo_training.recipe import Recipe
from grepo_training.workers import cluster
from grepo_training.workers.executor import Workers

RECIPE = Recipe(epochs=6, tasks_per_step=3)


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    return tmp_path_factory.mktemp("repos")


@pytest.fixture(scope="module")
def tasks(coupled_tasks, repos):
    return coupled_tasks(repos, "seen", 12) + coupled_tasks(repos, "new", 4)


@pytest.fixture(scope="module")
def data(tasks, repos, tmp_path_factory):
    folder, split = (
        tmp_path_factory.mktemp("data"),
        {"split": "zero-shot", "test_repos": "acme/new"},
    )
    return prepare(tasks, Workers(repos, jobs=1), folder, RECIPE, **split)[0]


@pytest.fixture(scope="module")
def scheduler():
    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 1}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
        ) as running,
    ):
        yield running.scheduler_address


def test_a_cluster_prepares_what_one_process_does(tasks, repos, data, scheduler, tmp_path):
    bad = replace(tasks[0], instance_id="bad", base_commit="0" * 40)
    theirs, failures = prepare([*tasks, bad], Workers(repos, None, scheduler), tmp_path, RECIPE)
    assert [(task, "unknown revision" in each.reason) for task, each in failures.items()] == [
        (bad, True)
    ]
    assert [entry.file for entry in theirs.entries] == [entry.file for entry in data.entries]
    for entry in data.entries:
        with np.load(tmp_path / entry.file) as one, np.load(data.folder / entry.file) as other:
            np.testing.assert_equal(dict(one), dict(other))


def test_a_dead_worker_of_a_cluster_costs_only_its_task(tasks, repos, scheduler):
    def work(index, task):
        return os._exit(9) if task.instance_id == "new-1" else os.getpid()

    results = {t.instance_id: pid for t, pid in Workers(repos, None, scheduler).run(work, tasks)}
    assert "worker died" in results.pop("new-1").reason
    assert [type(pid) for pid in results.values()] == [int] * (len(tasks) - 1)
    assert os.getpid() not in results.values()


def test_a_scheduler_that_does_not_answer(tasks, repos, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            list(Workers(repos, None, address).run(print, tasks))


def test_two_processes_under_torchrun_learn_what_one_does(data, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += ["--master-addr=127.0.0.1", f"--master-port={port}", "--local-addr=127.0.0.1"]
    done = subprocess.run(
        [
            *torchrun,
            "-m",
            "grepo_training",
            "fit",
            "--data",
            data.folder,
            "--out",
            tmp_path / "two",
        ],
        env=os.environ
        | {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "CUDA_VISIBLE_DEVICES": ""},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "Trained for 6 epochs\n"), done.stderr
    assert done.stderr.count("epoch 6, loss") == 1

    resumed = fit(data, RECIPE, tmp_path / "two")
    assert validate(resumed, data.part("test"))["function_acc@1"] == 1
    alone = fit(data, RECIPE, tmp_path / "one")
    assert read_checkpoint(tmp_path / "one").origin == read_checkpoint(tmp_path / "two").origin
    for entry in data.part("test").entries:
        ours, theirs = (each.scores(data, entry).softmax(0) for each in (alone, resumed))
        torch.testing.assert_close(ours, theirs, atol=1e-3, rtol=0)


def test_a_damaged_shard_is_reported_and_training_goes_on(data, tmp_path):
    damaged = replace(data.entries[0], instance_id="damaged", file="prepared.json")
    warnings, figures = [], []
    some = replace(data, entries=(damaged, *data.entries))
    told = {"warn": warnings.append, "report": figures.append}
    fit(some, replace(RECIPE, epochs=1), tmp_path, validation=some, **told)
    assert [warning.partition(":")[0] for warning in warnings] == ["damaged is left out"] * 2
    assert len(figures) == 1


def test_too_many_processes_or_no_gpu(data, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="raise tasks_per_step"):
        fit(data, RECIPE, tmp_path, team=Team(size=4))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert lone_team("auto").device == "cpu"
    with pytest.raises(InputError, match="finds no GPU"):
        lone_team("cuda")
