"""Nothing that came after the base commit, and nothing that the pull request says, is input."""

import json
from contextlib import closing

import numpy as np
import onnx
import pytest
from click.testing import CliRunner

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.paper.pool import POOL_LAYOUT
from grepo_model.request import Request
from grepo_training.cli import train as train_cli
from grepo_training.fitting.prepared import prepare
from grepo_training.recipe import Recipe, read_recipe
from grepo_training.tasks.task import read_tasks
from grepo_training.workers.executor import Workers

ISSUE = {"number": 1, "title": "Wrong total since 1.1", "body": "`total` worked in version 1.0."}
ANSWER = "Wrong total: fix the rounding in money.py, `settle`. Fixes #1"
CART = "from money import settle\n\ndef total(rows):\n    return settle(rows) + {}\n"
MONEY = "def settle(rows):\n    return sum(rows) + {}\n\ndef convert(amount):\n    return amount\n"
HUNK = "@@ -1,2 +1,2 @@\n def settle(rows):\n-    return sum(rows) + 1\n+    return sum(rows)"
KINDS = {
    "signals": (Recipe(), False),
    "signals on the longest path": (Recipe(longest_path=True, protocol="grepo"), False),
    "pools": (read_recipe("paper"), True),
    "paper": (read_recipe("paper"), False),
}


@pytest.fixture
def retriever(tmp_path):
    """It scores a node by the mean of its features, so a leak into the pool shows in the prior."""
    model = onnx.parser.parse_model(
        """<ir_version: 8, opset_import: ["": 17]>
        mean (float[rows, columns] nodes) => (float[rows] logits) {
            logits = ReduceMean<axes = [1], keepdims = 0>(nodes)
        }"""
    )
    metadata = json.dumps({"format": 1, "layout": POOL_LAYOUT})
    onnx.helper.set_model_props(model, {"grepo": metadata})
    onnx.save(model, tmp_path / "retriever.onnx")
    return tmp_path / "retriever.onnx"


@pytest.fixture
def inputs(tmp_path, monkeypatch, retriever):
    """Imports a pull request, and prepares it with a new index."""

    def inputs(name, kind, commit, said):
        folder, (recipe, pools) = tmp_path / name, KINDS[kind]
        folder.mkdir()
        monkeypatch.setenv("GREPO_INDEX_DIR", str(folder / "index"))
        row = {"number": 2, "title": said, "body": said, "base_commit_sha": commit}
        row |= {"files": "money.py", "file_patches": HUNK, "issues_info": json.dumps(ISSUE)}
        (folder / "row.jsonl").write_text(json.dumps(row))
        given = [folder / "row.jsonl", "--repo", "acme/shop", "--out", folder / "tasks.jsonl"]
        CliRunner().invoke(train_cli.command, ["import", *map(str, given)], catch_exceptions=False)
        tasks, workers = read_tasks(folder / "tasks.jsonl"), Workers(tmp_path, jobs=1)
        routing = retriever if kind == "paper" else None
        data, _ = prepare(tasks, workers, folder, recipe, pools=pools, retriever=routing)
        with closing(Index(tmp_path / "acme__shop")) as index:  # Only a ranking reads tags.
            scores = Pipeline(index).rank(Request(tasks[0].problem_statement, at=commit)).scores
        with np.load(folder / data.entries[0].file) as arrays:
            assert arrays["edited"].sum() == 1
            return {name: arrays[name].tolist() for name in arrays}, scores.tolist()

    return inputs


@pytest.mark.parametrize("kind", KINDS)
def test_a_planted_answer_changes_no_input(make_repo, tmp_path, inputs, kind):
    repo = make_repo(
        {"cart.py": CART.format(0), "money.py": MONEY.format(0)}, tmp_path / "acme__shop"
    )
    first = repo.git("rev-parse", "HEAD").strip()
    base = repo.commit({"cart.py": CART.format(1), "money.py": MONEY.format(1)})
    before = inputs("before", kind, base, "A change")

    # A long branch from before the base, which takes the longest path past it.
    repo.git("checkout", "-q", "-b", "side", first)
    for number in range(3):
        repo.commit({"test_money.py": f"def test_wrong_total():\n    settle({number})\n"}, ANSWER)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "-m", ANSWER, "side")
    repo.git("tag", "v1.0")
    later = repo.commit(
        {"cart.py": CART.format(2), "money.py": f"# {ANSWER}\n" + MONEY.format(1)}, ANSWER
    )
    repo.git("tag", "v1.1")

    assert inputs("after", kind, base, ANSWER) == before
    assert inputs("from later", kind, later, "A change")[0] != before[0]  # The plant can be seen.
