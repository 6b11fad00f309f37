"""Protocols, splits, other systems' predictions and comparisons. The command runs in-process."""

import json
from pathlib import Path

import pytest

from grepo_indexer.errors import InputError
from grepo_training.cli.evaluate import command

CART = """\
class Cart:
    limit = 10

    def total(self):
        return sum(self.prices)


def checkout(cart):
    return cart.total()
"""
TEST = "from cart import checkout\n\n\ndef test_checkout():\n    assert checkout([]) == 0\n"
CLASS, TOTAL, CHECKOUT = "cart.py::Cart", "cart.py::Cart.total", "cart.py::checkout"
CHECK = "tests/test_cart.py::test_checkout"


@pytest.fixture(scope="module")
def shop(make_repo, tmp_path_factory):
    files = {"cart.py": CART, "tests/test_cart.py": TEST}
    return make_repo(files, tmp_path_factory.mktemp("repos") / "acme__shop")


@pytest.fixture(scope="module")
def patches(shop):
    """By the symbol that each edits."""
    edits = {CLASS: "10", TOTAL: "prices", CHECKOUT: "cart.total", CHECK: "== 0"}
    found = {}
    for symbol, old in edits.items():
        path = symbol.partition("::")[0]
        shop.write({path: (shop.path / path).read_text().replace(old, f"{old}0")})
        found[symbol] = shop.git("diff")
        shop.git("checkout", ".")
    return found


@pytest.fixture
def task(patches):
    def make(name, edited=TOTAL, **fields):
        return {
            "instance_id": name,
            "repo": "acme/shop",
            "base_commit": "HEAD",
            "problem_statement": "checkout gives a wrong total for a Cart over its limit",
            "patch": patches[edited],
        } | fields

    return make


@pytest.fixture
def text(shop, tmp_path, monkeypatch, capsys):
    """A dictionary among the options is written as a predictions file."""
    monkeypatch.chdir(tmp_path)

    def saved(name, records):
        Path(name).write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return name

    def run(tasks, *options):
        words = ["--tasks", saved("tasks.jsonl", tasks), "--repos", str(shop.path.parent)]
        for option in options:
            if isinstance(option, dict):
                lines = [{"instance_id": name, "functions": option[name]} for name in option]
                option = saved(f"{words[-1].strip('-')}.jsonl", lines)
            words.append(option)
        command.main([*words, "--jobs", "1"], standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def report(text):
    return lambda *arguments: json.loads(text(*arguments, "--json"))


def value(summary, metric):
    return summary["metrics"][metric]["value"]


@pytest.mark.parametrize("method", ["bm25", "gnn"])
def test_the_grepo_protocol_ranks_classes_and_tests(report, task, patches, method):
    tasks = [task("a", CLASS, test_patch=patches[CHECK], edited_functions=[])]
    found = report(tasks, "--protocol", "grepo", "--method", method, "--predictions", "out")

    assert set(json.loads(Path("out").read_text())["functions"]) == {CLASS, TOTAL, CHECKOUT, CHECK}
    assert (found["protocol"], found["label_agreement"]) == ("grepo", None)
    assert value(found["overall"], "hit@5") == 1
    assert report(tasks, "--method", method)["overall"]["left_out"] == 1


def test_tasks_with_an_unknown_test_patch_stay_out_of_the_main_figures(report, text, task, patches):
    tasks = [task("tested", test_patch=patches[CHECK]), task("whole", whole_fix=True), task("bare")]
    options = ["--score", {"tested": [TOTAL], "whole": [TOTAL], "bare": [CHECKOUT]}]

    found = report(tasks, *options, "--protocol", "grepo")

    main, apart = found["overall"], found["unknown_tests"]["overall"]
    assert (main["tasks"], value(main, "hit@20")) == (2, 0.75)
    assert (apart["tasks"], value(apart, "hit@20")) == (1, 0)
    assert found["repositories"] == {"acme/shop": main}
    assert report(tasks, *options)["overall"]["tasks"] == 3
    before, _, after = text(tasks[2:], *options, "--protocol", "grepo").partition("Apart: ")
    assert ("Hit@1" in before, "Hit@1" in after) == (False, True)


def test_headline_references_do_not_excuse_a_failure_under_the_grepo_protocol(report, task):
    lost = task("a", CLASS, repo="acme/gone", edited_functions=[], whole_fix=True)
    for protocol, scored in (("headline", 0), ("grepo", 1)):
        found = report([lost], "--method", "bm25", "--protocol", protocol)
        assert (found["overall"]["scored"], found["overall"]["failed"]) == (scored, scored)


def test_kinds_of_text_are_reported_apart(report, text, task):
    tasks = [task("whole"), task("title", title_only=True), task("mined", mined=True)]
    options = ["--score", {"whole": [TOTAL], "title": [CHECKOUT, TOTAL], "mined": []}]

    texts = report(tasks, *options)["texts"]

    found = {kind: value(summary, "mrr") for kind, summary in texts.items()}
    assert found == {"whole_issue": 1, "title_only": 0.5, "mined": 0}
    assert "\ntitle only        1    0.0 [" in text(tasks, *options)


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        (["--split", "chronological"], ["shop5", "mill5"]),
        (["--split", "chronological", "--test-repos", "acme/mill"], ["mill5"]),
        (["--split", "chronological", "--only", "ACME/shop"], ["shop5"]),
        (["--split", "zero-shot", "--test-repos", "acme/mill"], [f"mill{n}" for n in "53142"]),
    ],
)
def test_only_the_test_part_is_run(report, task, options, chosen):
    tasks = [
        task(f"{name}{day}", repo=f"acme/{name}", created_at=f"2024-01-0{day}")
        for name in ("shop", "mill")
        for day in "53142"
    ]
    found = report(tasks, *options, "--method", "bm25", "--predictions", "out")

    lines = map(json.loads, Path("out").read_text().splitlines())
    assert [line["instance_id"] for line in lines] == chosen
    assert (found["split"], found["overall"]["tasks"]) == (options[1], len(chosen))


def test_another_systems_file_is_scored_and_audited(report, text, task):
    tasks = [task("twice"), task("odd"), task("deep"), task("absent")]
    theirs = {
        "twice": [CHECKOUT, CHECKOUT, TOTAL, TOTAL],
        "odd": ["cart.py:Cart.total\x1b[2J", TOTAL],
        "deep": [*(f"a.py::f{n}" for n in range(100)), TOTAL],
        "stray": [TOTAL],
    }
    found = report(tasks, "--score", theirs)

    overall = found["overall"]
    assert (found["method"], overall["scored"], found["failures"]) == (None, 4, [])
    assert (value(overall, "mrr"), value(overall, "hit@20")) == (0.25, 0.5)
    assert text(tasks, "--score", theirs).endswith(
        "In score.jsonl:\n"
        "  Tasks with no line, which are misses: 1 (absent)\n"
        "  Ids that are not in the task file: 1 (stray)\n"
        "  Symbols that are not path::name: 1 (cart.py:Cart.total\\x1b[2J)\n"
        "  Repeated symbols, which were dropped: 2\n"
    )


def test_a_run_and_its_predictions_score_alike(report, task):
    tasks = [task("a"), task("b", CHECKOUT), task("c", problem_statement=" ")]
    ran = report(tasks, "--method", "bm25", "--predictions", "out")["overall"]

    assert value(ran, "mrr") == 0.5
    assert report(tasks, "--score", "out")["overall"]["metrics"] == ran["metrics"]
    again = report(tasks, "--method", "bm25", "--against", "out")["overall"]["comparison"]
    assert again["other"] == ran["metrics"]
    assert again["difference"]["mrr"] == {"value": 0, "low": 0, "high": 0}


def test_two_files_are_compared_task_by_task(report, text, task):
    tasks = [task("a"), task("b"), task("unlabelled", CLASS)]
    first, second = {"a": [TOTAL], "b": [CHECKOUT, TOTAL]}, {"a": [CHECKOUT, TOTAL]}
    options = ["--score", first, "--against", second]

    found = report(tasks, *options)

    comparison = found["overall"]["comparison"]
    assert comparison["other"]["mrr"] == {"value": 0.25, "low": 0, "high": 0.5}
    assert comparison["difference"]["mrr"] == {"value": 0.5, "low": 0.5, "high": 0.5}
    assert found["against"]["missing"] == ["b", "unlabelled"]
    assert "Functions MRR 75.0 25.0 +50.0 [ +50.0, +50.0]" in " ".join(
        text(tasks, *options).split()
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--test-repos", "nine"], "needs --split"),
        (["--only", "acme/mill"], "no task is in acme/mill"),
        (["--only", "ten"], "no set of repositories"),
        (["--split", "zero-shot"], "tests none of these tasks"),
        (["--split", "chronological"], "has no created_at"),
        (["--protocol", "grepo", "--entropy"], "leave out --protocol grepo"),
        (["--score", "gone"], "name a file of predictions"),
        (["--score", {"a": []}, "--method", "gnn"], "leave out --method"),
        (["--score", {"a": []}, "--predictions", "score.jsonl"], "leave out --predictions"),
        (["--against", {"a": []}, "--predictions", "against.jsonl"], "would overwrite the file"),
    ],
)
def test_bad_usage_is_refused(text, task, options, cause):
    with pytest.raises(InputError, match=cause):
        text([task("a")], *options)
