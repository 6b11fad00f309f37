"""Training on a GPU, and serving what it made on a CPU. Without a GPU, these are skipped."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from grepo_model.ranking.models.layouts import narrowed
from grepo_model.ranking.network import BUNDLED_MODEL, Retriever, load_network
from grepo_training.cli import train as train_cli
from grepo_training.fitting.export import export, read_model
from grepo_training.fitting.fit import fit, validate
from grepo_training.fitting.prepared import prepare
from grepo_training.fitting.team import lone_team
from grepo_training.recipe import ARCHITECTURES, Recipe, read_recipe
from grepo_training.workers.executor import Workers

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module")
def gpu():
    return lone_team("cuda")


@pytest.fixture(scope="module")
def prepared(coupled_tasks, tmp_path_factory):
    repos = tmp_path_factory.mktemp("repos")
    tasks = coupled_tasks(repos, "seen", 20)

    def make(recipe, **options):
        folder = tmp_path_factory.mktemp("prepared")
        return prepare(tasks, Workers(repos, jobs=1), folder, recipe, **options)[0]

    return make


@pytest.fixture(scope="module")
def signals(prepared):
    return prepared(Recipe())


@pytest.fixture(scope="module")
def pools(prepared):
    return prepared(read_recipe("paper"), pools=True)


@pytest.fixture(scope="module")
def paper(prepared, pools, gpu, tmp_path_factory):
    run = tmp_path_factory.mktemp("retriever")
    fit(pools, pools.recipe, run, team=gpu)
    export(run, run / "retriever.onnx")
    return prepared(pools.recipe, retriever=run / "retriever.onnx")


def check_ranker(data, recipe, run, gpu):
    learner = fit(data, recipe, run, team=gpu)
    export(run, run / "model.onnx")

    assert all(parameter.is_cuda for parameter in learner.network.parameters())
    assert validate(learner, data)["function_acc@1"] == 1
    for entry in data.entries[:4]:
        given = data.load(entry).input
        tensors = (torch.from_numpy(array).cuda() for array in narrowed(given, learner.layout))
        expected = learner.network(*tensors).detach().cpu()
        served = load_network(run / "model.onnx").logits(given)
        np.testing.assert_allclose(served[np.isfinite(served)], expected, rtol=1e-4, atol=1e-3)


def test_the_default_network_learns_and_exports(signals, gpu, tmp_path):
    check_ranker(signals, Recipe(epochs=12), tmp_path, gpu)


def test_the_papers_network_learns_and_exports(paper, gpu, tmp_path):
    check_ranker(paper, paper.recipe, tmp_path, gpu)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_and_exports(paper, tiny_recipe, gpu, tmp_path, architecture):
    check_ranker(paper, replace(tiny_recipe, architecture=architecture), tmp_path, gpu)


@pytest.mark.parametrize("kind", ["transformer", "tgn", "graphmixer"])
def test_each_retriever_learns_and_exports(pools, gpu, tmp_path, kind):
    learner = fit(pools, replace(pools.recipe, retriever=kind), tmp_path, team=gpu)
    export(tmp_path, path := tmp_path / "retriever.onnx")

    entry = pools.entries[-1]
    served = Retriever(path.read_bytes(), path)(pools.load_pool(entry).input)
    assert validate(learner, pools)["function_acc@1"] == 1
    np.testing.assert_allclose(served[:3], learner.scores(pools, entry).detach(), atol=1e-3)


def interrupted(data, recipe, run, device):
    def interrupt(stage, done, total):
        if stage == "Training" and done == total // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(data, recipe, run, team=lone_team(device), progress=interrupt)


def test_an_interrupted_run_resumes_to_the_same_weights(signals, gpu, tmp_path):
    recipe = Recipe(epochs=3).with_layers("gatv2")
    interrupted(signals, recipe, tmp_path / "cut", "cuda")

    resumed, whole = (fit(signals, recipe, tmp_path / run, team=gpu) for run in ("cut", "whole"))

    weights = (learner.network.state_dict() for learner in (resumed, whole))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.parametrize(("first", "then"), [("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_resumes_on_the_other_device(signals, tmp_path, first, then):
    recipe, epochs = Recipe(epochs=11), []
    interrupted(signals, recipe, tmp_path, first)

    learner = fit(signals, recipe, tmp_path, team=lone_team(then), report=epochs.append)

    assert epochs[0]["epoch"] == 6
    assert validate(learner, signals)["function_acc@1"] == 1


def test_the_bundled_model_trains_further(signals, gpu, tmp_path):
    parent = read_model(BUNDLED_MODEL)

    learner = fit(signals, replace(parent.recipe, epochs=12), tmp_path, parent=parent, team=gpu)

    assert validate(learner, signals)["function_acc@1"] == 1


@pytest.mark.parametrize(("device", "is_used"), [("auto", True), ("cuda", True), ("cpu", False)])
def test_the_commands_device(signals, tmp_path, device, is_used):
    def allocations():
        return torch.cuda.memory_stats().get("allocation.all.allocated", 0)

    before = allocations()
    given = ("fit", "--data", signals.folder, "--out", tmp_path, "--epochs", 1, "--device", device)

    done = CliRunner().invoke(train_cli.command, list(map(str, given)), catch_exceptions=False)

    assert done.exit_code == 0, done.output
    assert (allocations() > before) == is_used
