"""Recording failing runs, training on them, and measuring with them."""

import ast
import json
import socket
import subprocess
import sys
from pathlib import Path
from random import Random
from textwrap import dedent

import numpy as np
import pytest
import torch

from grepo_indexer.errors import GrepoError
from grepo_training.fitting.runs.batches import Batcher
from grepo_training.fitting.runs.examples import Example, Preparer, read_examples
from grepo_training.networks.runs import RunRanker
from grepo_training.tasks.recording import checkout
from grepo_training.tasks.recording.environments import BUNDLED, check_sandbox, read_needs
from grepo_training.tasks.recording.mutations import mutate, statements_in
from grepo_training.tasks.recording.recorder import Recorder
from grepo_training.tasks.recording.records import Fault, Records, with_faults
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers

SOURCE = dedent(
    """
    def rebate(net, code):
        if code == "HALF":
            return net // 3
        return 0


    def shipping(weight, express=False):
        cost = 5 if weight < 10 else 9
        if express:
            cost += max(weight,
                        3)
        return cost


    def label(name, sizes):
        try:
            size = sizes[name.lower()]
        except KeyError:
            size = "ünknown"
        return f"{name}: " + str(size).strip()
    """
)
TESTS = dedent(
    """
    import socket
    from shop import label, rebate, shipping

    def test_plain(): assert rebate(10, None) == 0
    def test_light(): assert shipping(9) == 5
    def test_heavy(): assert shipping(10) == 9
    def test_express(): assert shipping(4, express=True) == 9
    def test_known(): assert label("Pen", {"pen": " 3"}) == "Pen: 3"
    def test_unknown(): assert label("Ink", {}) == "Ink: ünknown"
    def test_offline(): assert socket.socket().connect_ex(("127.0.0.1", PORT))
    """
)
ISSUE = "The price is too high\n\n>>> from shop import rebate\n>>> rebate(30, 'HALF')\n10"


def command(module, *arguments):
    start = f"from grepo_training.cli.{module} import main; main()"
    words = [sys.executable, "-c", start, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True)


@pytest.fixture(scope="module")
def recorded(make_repo, tmp_path_factory):
    """The environment is our own, since making one needs a network."""
    try:
        check_sandbox()
    except GrepoError as error:
        pytest.skip(str(error))
    folder = tmp_path_factory.mktemp("recording")
    with socket.create_server(("127.0.0.1", 0)) as server, pytest.MonkeyPatch.context() as patch:
        tests = TESTS.replace("PORT", str(server.getsockname()[1]))
        repo = make_repo({"shop.py": SOURCE, "tests/test_shop.py": tests}, folder / "repos/a__shop")
        base = repo.git("rev-parse", "HEAD").strip()
        half = "def test_half(): assert rebate(30, 'HALF') == 15\n"
        repo.commit({"shop.py": SOURCE.replace("// 3", "// 2"), "tests/test_shop.py": tests + half})
        fix, test = (repo.git("diff", base, "--", path) for path in ("shop.py", "tests"))
        tasks = [
            Task("fixed", "a/shop", base, ISSUE, fix, test),
            Task("idle", "a/shop", base, "Words only", fix, test.replace("== 15", ">= 0")),
        ]
        patch.setattr(checkout, "environment_for", lambda *_: Path(sys.prefix))
        needs = {"a/shop": read_needs(BUNDLED)["pallets/flask"]}
        for kind in ("fixes", "planted", "snippets"):
            recorder = Recorder(folder / "runs", kind, needs, 16, 20)
            outcomes = dict(Workers(folder / "repos", 1).run(recorder, recorder.pending(tasks)))
            assert set(outcomes.values()) == {None}
            assert recorder.pending(tasks) == []
    assert repo.git("status", "--porcelain") == repo.git("worktree", "prune", "-v") == ""
    return folder


def test_a_fix_is_replayed_without_a_network(recorded):
    records = Records(recorded / "runs/fixes")
    (task,) = records.tasks()
    run = records.run(task)
    assert [failure.test.function for failure in run.failures] == ["test_half"]
    assert "test_offline" in [passed.test.function for passed in run.passed]
    assert "none of its tests fails" in (records.folder / "idle.skipped").read_text()


def test_a_failure_counts_for_the_fault_that_it_ran(recorded):
    records = Records(recorded / "runs/planted")
    noticed = [it for task in records.tasks() for it in records.faults(task) if it.failing]
    tests = {"rebate": "plain", "shipping": "light heavy express", "label": "known unknown"}
    assert noticed
    for fault in noticed:
        assert {name.rpartition("_")[2] for name in fault.failing} <= {
            *tests[fault.function].split()
        }


def test_an_issues_snippet_is_run(recorded):
    records = Records(recorded / "runs/snippets")
    (task,) = records.tasks()
    assert records.run(task).output == "10"
    assert (records.folder / "idle.skipped").read_text() == "its issue has no code"


def test_a_trained_model_is_measured_and_saw_no_planted_edit(recorded):
    runs, repos, model = recorded / "runs", recorded / "repos", recorded / "runs.onnx"
    shared = ("--repos", repos, "--jobs", 1)
    options = ("--out", model, "--steps", 160, "--members", 1)
    done = command("train", "fit-runs", "--runs", runs, *shared, *options)
    assert done.returncode == 0, done.stderr
    preparer = Preparer(Records(runs / "planted"))
    examples = [
        it for task in preparer.records.tasks() for it in read_examples(preparer.file(task))
    ]
    assert examples
    for example in examples:
        history = [name.startswith("history.") for name in example.names]
        assert (example.edited.sum(), example.nodes[:, history].any()) == (1, False)
    for how in (("--run-model", model, "--given", "run"), ("--method", "ochiai")):
        done = command("evaluate", "--runs", runs / "fixes", *shared, *how, "--json")
        assert json.loads(done.stdout)["overall"]["metrics"]["mrr"]["value"] == 1, done.stderr


@pytest.mark.parametrize("has_edges", [True, False])
def test_failures_in_one_batch_do_not_hear_of_each_other(has_edges):
    names, random = (
        ["executed.is_assertion", "issue.score", "order.entered"],
        np.random.default_rng(0),
    )

    def example(size):
        edges = np.column_stack([random.integers(top, size=20) for top in (size, size, 4)])
        nodes, groups = random.normal(size=(size, 3)), random.integers(3, size=(size, 2))
        return Example(
            names, nodes, edges, groups, np.arange(size) == 0, np.zeros(size, bool), 1, ""
        )

    examples, batcher = [example(5), example(9), example(4)], Batcher(names, ["order"])
    network = RunRanker(2, 8, 2, 0.0, has_edges).eval()
    with torch.no_grad():
        for parameter in network.parameters():  # A new round does nothing.
            parameter.copy_(torch.from_numpy(random.normal(scale=0.3, size=parameter.shape)))
        together = network.stages(batcher.joined(examples)[0])[-1]
        alone = [network(*batcher.joined([it])[0][:3]) for it in examples]
    assert together.tolist() == pytest.approx(torch.cat(alone).tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (("--runs", "nowhere"), "has no run of a real issue"),
        (("--tasks", "tasks.jsonl", "--given", "run"), "there is no --runs"),
        (("--tasks", "tasks.jsonl", "--method", "ochiai"), "ranks from a run"),
    ],
)
def test_options_that_need_runs(arguments, error, tmp_path):
    done = command("evaluate", "--repos", tmp_path, *arguments)
    assert (done.returncode, error in done.stderr) == (2, True), done.stderr


def test_every_mutation_parses_and_keeps_the_lines_in_place():
    lines, kinds = SOURCE.split("\n"), set()
    for seed in range(40):
        for statement, names in statements_in(ast.parse(SOURCE)):
            if mutation := mutate(lines, statement, names, Random(seed)):
                text = with_faults(SOURCE, [Fault("", "", *mutation)])
                assert ast.dump(ast.parse(text)) != ast.dump(ast.parse(SOURCE))
                assert text.split("\n")[mutation.last :] == lines[mutation.last :]
                kinds.add(mutation.kind)
    assert kinds >= {"guard", "handler", "statement", "call", "operator", "constant", "variable"}
