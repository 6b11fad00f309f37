"""The whole of `grepo-train`, on issues that name an entry point whose helper gets the fix."""

import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from grepo_indexer.errors import InputError
from grepo_model.ranking.inputs import LAYOUT
from grepo_model.ranking.models.layouts import narrowed
from grepo_model.ranking.network import BUNDLED_MODEL, load_network
from grepo_training.fitting.checkpoint import read_checkpoint
from grepo_training.fitting.export import export, read_model
from grepo_training.fitting.fit import fit
from grepo_training.fitting.learners import listwise_loss
from grepo_training.fitting.prepared import Prepared, prepare
from grepo_training.networks.ranker import Ranker
from grepo_training.recipe import Recipe
from grepo_training.tasks.task import read_tasks
from grepo_training.workers.executor import Workers

QUICK = Recipe(epochs=3)


def run(command, *arguments):
    program = Path(sys.executable).with_name(command)
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)


def succeed(command, *arguments):
    done = run(command, *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_tasks(make_repo, folder, name, count):
    """Every name is new, so that a model can learn only the pattern."""
    rng = random.Random(name)
    words = ["".join(rng.choices("bcdfghjklmnpqrtvw", k=7)) for _ in range(2 * count)]
    pairs = list(zip(words[:count], words[count:], strict=True))
    helpers = "".join(f"def {helper}(x):\n    return x + 1\n" for _, helper in pairs)
    entries = "".join(f"def {entry}(x):\n    return {helper}(x)\n" for entry, helper in pairs)
    files = {"core.py": helpers, "api.py": "from core import *\n" + entries}
    commit = make_repo(files, folder / "repos" / f"acme__{name}").git("rev-parse", "HEAD").strip()
    tasks = [
        {
            "instance_id": f"{name}-{number}",
            "repo": f"acme/{name}",
            "base_commit": commit,
            "problem_statement": f"`{entry}` gives a wrong answer",
            "patch": "--- a/core.py\n+++ b/core.py\n"
            f"@@ -{2 * number + 1},2 +{2 * number + 1},2 @@\n"
            f" def {helper}(x):\n-    return x + 1\n+    return x + 2\n",
        }
        for number, (entry, helper) in enumerate(pairs)
    ]
    (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, tasks)))


@pytest.fixture(scope="module")
def folder(make_repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    write_tasks(make_repo, folder, "seen", 32)
    write_tasks(make_repo, folder, "unseen", 12)
    tasks = ("--tasks", folder / "seen.jsonl", "--repos", folder / "repos")
    assert (
        succeed("grepo-train", "prepare", *tasks, "--out", folder / "data")
        == "Prepared 32 of 32 tasks\n"
    )
    succeed(
        "grepo-train", "fit", "--data", folder / "data", "--out", folder / "run", "--epochs", 12
    )
    succeed("grepo-train", "export", "--run", folder / "run", "--out", folder / "model.onnx")
    return folder


@pytest.fixture
def data(folder):
    return Prepared.open(folder / "data")


def same_weights(first, second):
    pairs = zip(first.network.parameters(), second.network.parameters(), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def test_a_tiny_run_learns_what_text_matching_cannot_find(folder):
    def accuracy(*options):
        tasks = ("--tasks", folder / "unseen.jsonl", "--repos", folder / "repos")
        report = json.loads(succeed("grepo-eval", *tasks, "--json", "--jobs", 1, *options))
        return report["overall"]["metrics"]["function_acc@1"]["value"]

    assert accuracy("--model", folder / "model.onnx") == 1
    assert accuracy("--method", "bm25") == 0


@pytest.mark.parametrize("bundled", [False, True])
@pytest.mark.parametrize("emptied", [(), ("edges",), ("terms", "matches")])
def test_onnx_and_torch_agree(folder, data, bundled, emptied):
    path = BUNDLED_MODEL if bundled else folder / "model.onnx"
    model = read_model(path)
    ranker = Ranker(model.recipe).eval()
    ranker.load_state_dict(model.weights)
    for entry in data.entries[:4]:
        whole = data.load(entry).input
        given = whole._replace(**{name: getattr(whole, name)[:0] for name in emptied})
        expected = ranker(*map(torch.from_numpy, narrowed(given, ranker.layout))).detach().numpy()
        assert expected.std() > 0.01
        np.testing.assert_allclose(load_network(path).logits(given), expected, atol=1e-4)


def test_the_network_reads_edges_and_their_types(data):
    network, given = load_network(), data.load(data.entries[0]).input
    retyped = given._replace(edges=given.edges * [1, 1, 0])
    for changed in (given._replace(edges=given.edges[:0]), retyped):
        assert np.abs(network.logits(changed) - network.logits(given)).max() > 1e-4


def test_a_network_reads_tests_only_if_it_was_trained_to(data, tmp_path):
    fit(replace(data, recipe=replace(QUICK, tests=True)), QUICK, tmp_path)
    export(tmp_path, tmp_path / "model.onnx")
    given = data.load(data.entries[0]).input
    cover = [[1, 0, LAYOUT["edge_types"].index("cover")]]
    reached = given.nodes.copy()
    reached[0, LAYOUT["nodes"].index("test_reach")] = 1
    for changed in (
        given._replace(edges=np.vstack((given.edges, cover))),
        given._replace(nodes=reached),
    ):
        for path, reads in ((tmp_path / "model.onnx", True), (BUNDLED_MODEL, False)):
            network = load_network(path)
            assert (network.logits(changed) != network.logits(given)).any() == reads


def test_a_network_without_edges_reads_none(data):
    given = data.load(data.entries[0]).input
    bundled = read_model(BUNDLED_MODEL)
    ranker = Ranker(replace(bundled.recipe, edges=False)).eval()
    ranker.load_state_dict(bundled.weights)

    logits = ranker(*map(torch.from_numpy, narrowed(given, ranker.layout))).detach().numpy()

    unlinked = load_network().logits(given._replace(edges=given.edges[:0]))
    np.testing.assert_allclose(logits, unlinked, atol=1e-4)


def test_a_model_is_exported_with_the_calibration_of_its_tasks(folder):
    network = load_network(folder / "model.onnx")

    fitted = read_checkpoint(folder / "run").weights["calibration"].tolist()

    assert [list(network.chances), list(network.place_chances)] == fitted
    assert network.chances.slope > 1  # Every task is ranked right.


def test_only_a_network_that_can_do_without_edges_scores_further_candidates(folder, data, tmp_path):
    fit(data, Recipe(epochs=1, layers=1), tmp_path)

    assert load_network(folder / "model.onnx").candidates == Recipe().candidates
    assert read_checkpoint(tmp_path).origin["candidates"] == 0


def test_a_model_records_its_origin_but_no_local_path(folder):
    metadata = load_network(folder / "model.onnx").metadata
    assert metadata["recipe"]["epochs"] == 12
    assert metadata["data"]["repositories"] == ["acme/seen"]
    assert b"site-packages" not in (folder / "model.onnx").read_bytes()


def test_an_interrupted_run_resumes_to_the_same_weights(data, tmp_path):
    def interrupt(stage, done, total):
        if stage == "Training" and done == total // 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(data, QUICK, tmp_path / "cut", progress=interrupt)
    with pytest.raises(InputError, match="stopped after epoch 1 of 3"):
        export(tmp_path / "cut", tmp_path / "model.onnx")
    epochs = []
    resumed = fit(data, QUICK, tmp_path / "cut", validation=data, report=epochs.append)
    assert [figures["epoch"] for figures in epochs] == [2, 3]
    assert same_weights(resumed, fit(data, QUICK, tmp_path / "whole"))
    other_seed = fit(data, replace(QUICK, seed=1), tmp_path / "other")
    assert not same_weights(resumed, other_seed)


def test_a_run_is_not_resumed_with_other_settings(folder, data):
    before = (folder / "run" / "checkpoint.pt").read_bytes()
    with pytest.raises(InputError, match="other tasks or settings"):
        fit(data, QUICK, folder / "run")
    assert (folder / "run" / "checkpoint.pt").read_bytes() == before


def test_training_goes_on_from_an_exported_model(folder, data, tmp_path):
    parent = read_model(folder / "model.onnx")
    recipe = replace(parent.recipe, epochs=1)
    fresh, tuned = [], []
    fit(data, recipe, tmp_path / "fresh", report=fresh.append)
    fit(data, recipe, tmp_path / "tuned", parent=parent, report=tuned.append)
    assert tuned[0]["loss"] < fresh[0]["loss"] / 4
    origin = read_checkpoint(tmp_path / "tuned").origin
    assert origin["parent"]["data"]["repositories"] == ["acme/seen"]
    with pytest.raises(InputError, match="other tasks or settings"):
        fit(data, recipe, tmp_path / "fresh", parent=parent)
    for other in (recipe.with_layers("gcn"), replace(recipe, without=("call",))):
        with pytest.raises(InputError, match="another shape or other features"):
            fit(data, other, tmp_path / "other", parent=parent)


def test_preparing_again_does_only_what_is_missing_or_changed(folder, tmp_path):
    tasks = read_tasks(folder / "unseen.jsonl")
    workers = Workers(folder / "repos", jobs=1)
    prepare(tasks[:5], workers, tmp_path, QUICK)
    tasks[0] = replace(tasks[0], problem_statement="Another text")
    tasks[-1] = replace(tasks[-1], base_commit="0" * 40)
    steps = []
    _, failures = prepare(
        tasks, workers, tmp_path, QUICK, progress=lambda *step: steps.append(step[1])
    )
    assert steps == list(range(9))  # Seven of the twelve are new, and one has changed.
    assert list(failures) == [tasks[-1]]
    assert "unknown revision" in failures[tasks[-1]].reason
    assert len(Prepared.open(tmp_path).entries) == 11


def test_the_loss_does_not_set_edited_functions_against_each_other():
    edited = torch.tensor([True, True, False])
    assert listwise_loss(torch.tensor([9.0, 30.0, -9.0]), edited) < 1e-6
    assert listwise_loss(torch.zeros(3), edited) == pytest.approx(np.log(2))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("fit", "--data", "{}", "--out", "{}/run"), "holds no prepared tasks"),
        (("export", "--run", "{}", "--out", "{}/m.onnx"), "holds no readable checkpoint"),
    ],
)
def test_a_wrong_folder_gets_one_line(tmp_path, arguments, cause):
    done = run("grepo-train", *(argument.format(tmp_path) for argument in arguments))
    assert done.returncode == 2
    assert cause in done.stderr
    assert done.stderr.count("\n") == 1
