"""The paper's recipe, from tasks to a served model."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from torch_geometric.loader import DataLoader

from grepo import Localizer
from grepo_indexer.errors import InputError
from grepo_model.ranking.models.layouts import narrowed
from grepo_model.ranking.network import Retriever, load_network
from grepo_model.ranking.paper.inputs import PAPER_LAYOUT
from grepo_training.cli import evaluate as eval_cli
from grepo_training.cli import train as train_cli
from grepo_training.dataset import TaskDataset
from grepo_training.fitting.checkpoint import read_checkpoint, write_checkpoint
from grepo_training.fitting.export import export, read_model, saw_test_repositories
from grepo_training.fitting.fit import fit, predict, validate
from grepo_training.fitting.learners import pairwise_loss
from grepo_training.fitting.prepared import Prepared, prepare
from grepo_training.networks.ranker import Ranker, edge_gates
from grepo_training.recipe import ABLATIONS, ARCHITECTURES, Recipe, read_recipe
from grepo_training.tasks.task import write_tasks
from grepo_training.workers.executor import Workers


def run(command, *arguments):
    done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done


@pytest.fixture(scope="module")
def tasks(coupled_tasks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    made = coupled_tasks(folder / "repos", "seen", 20) + coupled_tasks(folder / "repos", "new", 5)
    write_tasks(folder / "tasks.jsonl", made)
    return folder, made


@pytest.fixture(scope="module")
def folder(tasks):
    """With the commands of the manual, and the whole of the paper's recipe."""
    folder, train = tasks[0], train_cli.command
    given = ["--tasks", folder / "tasks.jsonl", "--repos", folder / "repos", "--jobs", 1]
    given += ["--recipe", "paper", "--split", "zero-shot", "--test-repos", "acme/new"]
    run(train, "prepare", *given, "--pools", "--out", folder / "pools")
    run(train, "fit", "--data", folder / "pools", "--out", folder / "retriever")
    run(train, "export", "--run", folder / "retriever", "--out", folder / "retriever.onnx")
    run(
        train, "prepare", *given, "--retriever", folder / "retriever.onnx", "--out", folder / "data"
    )
    done = run(train, "fit", "--data", folder / "data", "--out", folder / "run")
    assert "epoch 10, loss" in done.stderr
    assert "hit@10" in done.stderr  # Of the validation part.
    run(train, "export", "--run", folder / "run", "--out", folder / "model.onnx")
    return folder


@pytest.fixture
def data(folder):
    return Prepared.open(folder / "data")


@pytest.fixture
def tangled(data):
    """A subgraph with every kind of edge, and nodes of every origin."""
    given, random = data.load(data.entries[0]).input, np.random.default_rng(0)
    nodes = random.random((30, given.nodes.shape[1]), np.float32)
    nodes[:, -3:] = nodes[:, -3:] > 0.3
    types = len(PAPER_LAYOUT["edge_types"])
    return given._replace(nodes=nodes, edges=random.integers([30, 30, types], size=(200, 3)))


def shaken(recipe):
    """A network whose layers all count, though it is untrained."""
    torch.manual_seed(0)
    ranker = Ranker(recipe).eval()
    with torch.no_grad():
        for parameter in ranker.parameters():
            parameter += torch.randn_like(parameter) / 3
    return ranker


def logits(ranker, given):
    return ranker(*map(torch.from_numpy, narrowed(given, ranker.layout))).detach().numpy()


def test_history_alone_leads_to_the_fix_in_an_unseen_repository(folder):
    given = ["--tasks", folder / "tasks.jsonl", "--repos", folder / "repos", "--only", "acme/new"]
    given += ["--protocol", "grepo", "--json", "--jobs", 1, "--model", folder / "model.onnx"]

    def hits(method):
        report = json.loads(run(eval_cli.command, *given, "--method", method).stdout)
        return report["overall"]["metrics"]["hit@1"]["value"]

    assert (hits("gnn"), hits("gnn-shallow")) == (1, 0)


def test_a_served_model_ranks_as_it_did_in_training(folder, tasks, data):
    learner = fit(data, data.recipe, folder / "run")
    with Localizer(folder / "repos" / "acme__new", model=folder / "model.onnx") as localizer:
        for task, entry in zip(tasks[1][-5:], data.part("test").entries, strict=True):
            results = localizer.localize(task.problem_statement).results
            assert [f"{r.path}::{r.name}" for r in results] == predict(learner, data, entry)
            assert "mention" in {reason.kind for each in results for reason in each.reasons}
        found = localizer.localize("zzz", under="m0_2.py")  # No anchor, so no subgraph.
        assert found.results == ()
        assert any("nothing in the issue matches" in note for note in found.notes)


def test_a_model_records_its_recipe_data_and_features(folder):
    metadata = load_network(folder / "model.onnx").metadata
    recipe = metadata["recipe"]
    table_7 = ("architecture", "layers", "heads", "width", "learning_rate", "routed_seeds")
    assert [recipe[name] for name in table_7] == ["gat", 4, 4, 128, 1e-4, 150]
    assert metadata["longest_path"]
    assert metadata["layout"]["nodes"] == PAPER_LAYOUT["nodes"]
    for origin in (metadata, metadata["retriever"]):
        assert origin["data"] | {"digest": ""} == {
            "tasks": 18,
            "mined": 0,
            "repositories": ["acme/seen"],
            "split": "zero-shot",
            "digest": "",
        }
    assert read_model(folder / "model.onnx").recipe == read_recipe("paper")


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_learns_and_exports(data, tiny_recipe, tangled, tmp_path, architecture):
    recipe = replace(tiny_recipe, architecture=architecture)
    learner = fit(data, recipe, tmp_path)
    assert validate(learner, data.part("test"))["function_acc@1"] == 1
    ranker = shaken(recipe)
    write_checkpoint(tmp_path, read_checkpoint(tmp_path)._replace(weights=ranker.state_dict()))
    export(tmp_path, tmp_path / "model.onnx")
    for given in (tangled, tangled._replace(edges=tangled.edges[:0])):
        served = load_network(tmp_path / "model.onnx").logits(given)
        np.testing.assert_allclose(served[np.isfinite(served)], logits(ranker, given), atol=1e-3)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_each_architecture_reads_edges_their_types_and_gates(tiny_recipe, tangled, architecture):
    recipe = replace(tiny_recipe, architecture=architecture)
    ranker, edges = shaken(recipe), tangled.edges[tangled.edges[:, 2] < 6]
    for other in (
        logits(ranker, tangled._replace(edges=edges[:0])),
        logits(ranker, tangled._replace(edges=edges * [1, 1, 0])),
        logits(shaken(replace(recipe, gate_strength=0)), tangled),
    ):
        assert np.abs(other - logits(ranker, tangled)).max() > 1e-3


@pytest.mark.parametrize("part", ABLATIONS)
def test_an_ablated_network_is_blind_to_what_it_is_without(tiny_recipe, tangled, part):
    nodes, edges = tangled.nodes.copy(), tangled.edges.copy()
    columns = {
        "similarity": [0, 1, 2, 3, 4],
        "anchor_flag": [5],
        "semantic_anchors": [5, 7],
        "temporal_anchors": [6, 8],
    }
    if part in columns:
        nodes[:, columns[part]] = 1 - nodes[:, columns[part]]
    elif part == "edge_types":
        edges[:, 2] ^= 1
    else:
        edges = edges[edges[:, 2] // 2 != PAPER_LAYOUT["edge_types"].index(part) // 2]
    changed = tangled._replace(nodes=nodes, edges=edges)
    for without, is_blind in (((part,), True), ((), False)):
        ranker = shaken(replace(tiny_recipe, without=without))
        assert np.array_equal(logits(ranker, changed), logits(ranker, tangled)) == is_blind


def test_gates_follow_the_papers_formula():
    ends = torch.tensor([[0, 0, 1], [0, 1, 2]])
    gates = edge_gates(Recipe(gate_bias=0.25), torch.tensor([0.0, 0.25, 0.75]), ends)
    assert gates.tolist() == pytest.approx([1, 1, 2 / (1 + np.exp(-1))])


def test_the_pairwise_loss_is_the_mean_over_pairs():
    loss = pairwise_loss(torch.tensor([1.0, 0.5, -1.0]), torch.tensor([True, False, False]), 0.5)
    assert loss == pytest.approx((np.log(2) + np.log1p(np.exp(-1.5))) / 2)


@pytest.mark.parametrize("kind", ["transformer", "tgn", "graphmixer"])
def test_each_retriever_learns_and_exports(folder, tmp_path, kind):
    pools = Prepared.open(folder / "pools")
    learner = fit(pools, replace(pools.recipe, retriever=kind), tmp_path)
    assert validate(learner, pools.part("test"))["function_acc@1"] == 1
    path = folder / "retriever.onnx"
    if kind != "transformer":
        export(tmp_path, path := tmp_path / "retriever.onnx")
    entry = pools.entries[-1]
    served = Retriever(path.read_bytes(), path)(pools.load_pool(entry).input)
    np.testing.assert_allclose(served[:3], learner.scores(pools, entry).detach(), atol=1e-4)


def test_prepared_tasks_load_as_a_pyg_dataset(folder, data):
    dataset = TaskDataset(folder / "data", "test")
    assert (len(dataset), dataset.num_features) == (5, len(dataset.feature_names))
    graph = dataset[0]
    assert [graph.symbols[row] for row in graph.y.nonzero()] == data.names(data.entries[20])[1]
    (batch,) = DataLoader(dataset, batch_size=5)
    assert batch.validate()
    assert (batch.y.sum(), batch.ranked.sum(), batch.num_nodes) == (5, 15, 30)
    assert {dataset.edge_type_names[kind] for kind in batch.edge_type} == {
        "contain",
        "contain_reverse",
    }


def test_a_chronological_model_is_never_the_bundled_one(folder, tasks, tiny_recipe, tmp_path):
    workers = Workers(folder / "repos", jobs=1)
    data, _ = prepare(tasks[1][-5:], workers, tmp_path, Recipe(), split="chronological")
    fit(data, Recipe(epochs=1), tmp_path / "run")
    with pytest.raises(InputError, match="chronological"):
        export(tmp_path / "run", tmp_path / "grepo_model" / "bundled.onnx")
    origin = read_checkpoint(tmp_path / "run").origin
    clean = load_network().metadata
    assert not saw_test_repositories(clean)
    assert saw_test_repositories(clean | {"parent": clean | {"retriever": origin}})


def test_files_of_the_wrong_kind_are_named(folder, tasks, data, tmp_path):
    def preparing(recipe, **options):
        prepare(tasks[1], Workers(folder / "repos"), tmp_path, recipe, **options)

    seen = {"retriever": folder / "retriever.onnx", "split": "zero-shot", "test_repos": "acme/seen"}
    for attempt, cause in (
        (lambda: preparing(data.recipe, **seen), "learned from acme/seen"),
        (lambda: load_network(folder / "retriever.onnx"), "is a retriever"),
        (lambda: preparing(data.recipe, retriever=folder / "model.onnx"), "is no retriever"),
        (lambda: preparing(data.recipe), "need --retriever"),
        (lambda: preparing(Recipe(), pools=True), "add --recipe paper"),
        (lambda: fit(data, Recipe(), tmp_path), "prepare the tasks with this recipe"),
        (lambda: TaskDataset(folder / "pools"), "holds pools"),
    ):
        with pytest.raises(InputError, match=cause):
            attempt()
