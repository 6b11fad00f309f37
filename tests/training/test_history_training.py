"""Issues that share words with nothing but the message of an earlier commit."""

import json
import random

import pytest

from grepo_training.evaluation.evaluate import Setup, evaluate
from grepo_training.fitting.fit import fit, validate
from grepo_training.fitting.prepared import prepare
from grepo_training.recipe import Recipe
from grepo_training.tasks.task import read_tasks
from grepo_training.workers.executor import Workers

COUNT = 24


@pytest.fixture(scope="module")
def folder(make_repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("history")
    rng = random.Random(0)
    words = ["".join(rng.choices("bcdfghjklmnpqrtvw", k=7)) for _ in range(COUNT)]
    files = {f"part{number}.py": "def run():\n    return 0\n" for number in range(COUNT)}
    repo = make_repo(files, folder / "repos" / "acme__parts")
    for path, word in zip(files, words, strict=True):
        commit = repo.commit({path: "def run():\n    return 1\n"}, f"Support {word}")
    tasks = [
        {
            "instance_id": word,
            "repo": "acme/parts",
            "base_commit": commit,
            "problem_statement": f"{word} is broken",
            "patch": f"--- a/{path}\n+++ b/{path}\n"
            "@@ -1,2 +1,2 @@\n def run():\n-    return 1\n+    return 2\n",
        }
        for path, word in zip(files, words, strict=True)
    ]
    (folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    return folder


def accuracy_after_training(folder, name, *, window=100):
    tasks = read_tasks(folder / "tasks.jsonl")
    workers = Workers(folder / "repos", jobs=1)
    data, failures = prepare(tasks, workers, folder / name, Recipe(window=window))
    assert failures == {}
    ranker = fit(data, Recipe(epochs=8, layers=0), folder / name / "run")
    return validate(ranker, data)["function_acc@1"]


def test_training_learns_from_the_history_that_it_is_shown(folder):
    assert accuracy_after_training(folder, "shown") == 1
    assert accuracy_after_training(folder, "no window", window=0) < 0.2


def test_history_that_is_always_withheld_teaches_nothing(folder):
    tasks = read_tasks(folder / "tasks.jsonl")
    data, _ = prepare(tasks, Workers(folder / "repos", jobs=1), folder / "withheld", Recipe())
    losses = {}
    for dropout in (0.0, 1.0):
        recipe = Recipe(epochs=8, layers=0, history_dropout=dropout)
        figures = []
        fit(data, recipe, folder / f"{dropout}", report=figures.append)
        losses[dropout] = figures[-1]["loss"]
    assert losses[0.0] < 1 < 3 < losses[1.0]  # A blind guess costs log(23).


def test_the_bundled_model_needs_history_for_these(folder):
    def hits(method):
        tasks = read_tasks(folder / "tasks.jsonl")
        outcomes = evaluate(tasks, Workers(folder / "repos", jobs=1), Setup(method)).values()
        return sum(outcome.functions[:1] == outcome.labels for outcome in outcomes)

    assert (hits("gnn"), hits("gnn-shallow")) == (COUNT, 1)
