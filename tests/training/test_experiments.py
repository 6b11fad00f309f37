import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from grepo_indexer.errors import InputError
from grepo_training.cli import train as train_cli
from grepo_training.experiments.probing.overlap import case_share, overlap, pairs_by_lag
from grepo_training.experiments.probing.probes import auc
from grepo_training.tasks.task import Task, write_tasks

RECIPE = """
base = "paper-small"
width = 8
layers = 1
epochs = 5
learning_rate = 0.03
retriever_epochs = 8
"""


@pytest.fixture(scope="module")
def experiment(coupled_tasks, tmp_path_factory):
    """The test tasks: 2 whole issues, 2 titles, 1 with unknown tests, and 1 that cannot run."""
    folder = tmp_path_factory.mktemp("experiments")
    tasks = [task for name in ("one", "two", "new") for task in coupled_tasks(folder, name, 5)]
    # Without history, only this one has something to teach.
    tasks[0] = replace(tasks[0], problem_statement=f"{tasks[0].problem_statement} in m0_1.py")
    tasks.append(replace(tasks[-1], instance_id="lost", base_commit="0" * 40))
    tasks.append(replace(tasks[-2], instance_id="no label", patch="", base_commit="0" * 40))
    write_tasks(folder / "tasks.jsonl", tasks)
    (folder / "recipe.toml").write_text(RECIPE)

    def run(name, *options):
        given = ["--tasks", folder / "tasks.jsonl", "--repos", folder, "--out", folder / "out"]
        given += ["--recipe", folder / "recipe.toml", "--test-repos", "acme/new", "--jobs", 1]
        arguments = ["experiment", name, *map(str, [*given, *options])]
        done = CliRunner().invoke(train_cli.command, arguments, catch_exceptions=False)
        assert done.stdout == (folder / "out" / f"{name}.md").read_text()
        assert (folder / "out" / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        assert "lost: unknown revision" in done.stderr
        return json.loads((folder / "out" / f"{name}.json").read_text()), done.stdout

    run.runs = folder / "out" / "runs"
    return run


def hits(figures, group="Title only", metric="hit@1"):
    return {
        name: each["groups"][group][metric]["value"] for name, each in figures["methods"].items()
    }


def test_the_comparison(experiment):
    figures, text = experiment("comparison")
    found = hits(figures)
    learned = ["GCN", "GraphSAGE", "GIN", "GatedGCN", "GAT", "GATv2", "GPS"]
    assert list(found) == ["BM25", "Bundled model", "No graph layers", *learned]
    assert [found[name] for name in ("BM25", *learned)] == [0] + [1] * 7
    assert (figures["training"]["tasks"], figures["scored_tasks"]) == (10, 6)
    assert "| Whole issues (3) | Hit@10 less GAT | Title only (2) |" in text
    assert "| Method | Whole issues, tests unknown (1) |" in text
    assert "| GAT | 66.7 / 66.7 / 66.7 / 66.7 |  | 100.0 /" in text  # The lost task is a miss.


def test_the_ablations_share_runs_and_resume(experiment):
    figures, _ = experiment("ablations")
    found = hits(figures, metric="hit@10")
    assert len(found) == 9
    assert [name for name, value in found.items() if value < 1] == ["Without temporal anchors"]
    change = figures["methods"]["Without temporal anchors"]["against_reference"]["Whole issues"][
        "hit@10"
    ]
    assert change["low"] < change["value"] == -0.666667 < change["high"]
    written = {path: path.stat().st_mtime_ns for path in experiment.runs.rglob("*")}
    assert experiment("ablations")[0] == figures
    assert {path: path.stat().st_mtime_ns for path in experiment.runs.rglob("*")} == written


def test_the_scaling_curve_in_two_processes(experiment):
    figures, _ = experiment("scaling", "--seeds", 2, "--jobs", 2)
    assert figures["training_tasks"] == {"1": [5, 5], "2": [10, 10]}
    assert figures["methods"]["2 of 2 repositories"]["seeds"]["Title only"] == [1, 1]


def test_the_temporal_retrievers(experiment):
    figures, _ = experiment("temporal")
    found = hits(figures)
    assert [found[name] for name in ("Recency", "TGN", "GraphMixer", "Transformer")] == [0, 1, 1, 1]
    assert figures["coverage"] == 5 / 6
    assert list(hits({"methods": figures["fusion"]}, metric="hit@5").values()) == [1] * 3


def test_the_diagnostics(experiment):
    figures, _ = experiment("diagnostics")
    titles = figures["anchors"]["Title only"]
    assert (titles["all_node_recall"], titles["all_anchors"], titles["lexical_anchors"]) == (
        0,
        1,
        1,
    )
    assert titles["auc_random"] == pytest.approx(6.5 / 14)  # It ties with all but the named one.
    assert list(figures["overlap"]) == ["1", "2", "any"]
    assert figures["overlap"]["1"]["Retriever"] == {"meet": 0, "jaccard": 0}


def test_a_split_with_nothing_to_test(experiment):
    with pytest.raises(InputError, match="no test tasks"):
        experiment("scaling", "--test-repos", "nine")


def test_auc_counts_a_tie_as_half():
    assert auc(np.array([2.0, 3.0]), np.array([1.0, 2.0, 4.0, 5.0])) == (1.5 + 2) / 8


def test_overlap_counts_each_repository_the_same():
    tasks = [Task(str(n), repo, "", "", "") for n, repo in enumerate("aaabb")]
    sets = dict(zip(tasks, [{1, 2}, {2}, {3}, {4}, {4}], strict=True))
    pairs = pairs_by_lag(tasks)
    assert overlap(pairs["1"], sets) == {"meet": 0.75, "jaccard": 0.625}
    assert overlap(pairs["2"], sets) == {"meet": 0, "jaccard": 0}
    anchors = dict(zip(tasks, [{1}, {2}, {3}, {4}, {4}], strict=True))
    assert case_share(pairs["1"], sets, sets, anchors) == 0.25
