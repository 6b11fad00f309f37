"""IssueExec's entropies, and `grepo-eval --entropy`."""

import json
import subprocess
import sys
from dataclasses import astuple
from math import log2

import pytest

from grepo_training.evaluation.entropy import Counts, entropy

CODE = """
def ship(parcel):
    return _postage(parcel)

def _postage(parcel):
    return parcel.grams * 2

def refund(order):
    return order.paid - 1

def archive(order):
    return order.year
"""
TESTS = """
from shop import archive, ship

def test_heavy_parcel_costs_more():
    assert ship(HEAVY) > 1

def test_heavy_order_is_archived():
    assert archive(HEAVY)
"""
FIXES = {"covered": ("* 2", "* 3"), "uncovered": ("- 1", "- 0")}


@pytest.mark.parametrize("covered", [10, 500, 28_000])
def test_the_case_in_which_tests_help(covered):
    counts = Counts(28_222, 2, 10, 1, 5, 4, covered, 10, 2, 0)
    expected = (18.105949419261542, 0.3219280948873623, 2.321928094887362, 2.6438561897747244)
    assert astuple(entropy(counts)) == pytest.approx((*expected, 15.462093229486818), abs=1e-12)


def test_the_case_in_which_half_the_edits_are_not_covered():
    counts = Counts(2_011, 4, 10, 1, 5, 1, 271, 9, 2, 2)
    expected = (12.703471046071947, 2.321928094887362, 11.934796592178403, 14.256724687065764)
    assert astuple(entropy(counts)) == pytest.approx((*expected, -1.5532536409938178), abs=1e-12)


def test_a_covered_label_that_is_not_returned():
    assert entropy(Counts(100, 1, 10, 0, 5, 5, 42, 10, 0, 0)).h_stage2 == 5


@pytest.fixture(scope="module")
def evaluate(make_repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("entropy")
    repo = make_repo({"shop.py": CODE, "tests/test_shop.py": TESTS}, folder / "acme__shop")
    with (folder / "tasks.jsonl").open("w") as tasks:
        for name, edit in FIXES.items():
            repo.write({"shop.py": CODE.replace(*edit)})
            task = {
                "instance_id": name,
                "repo": "acme/shop",
                "base_commit": repo.git("rev-parse", "HEAD").strip(),
                "problem_statement": "A heavy parcel costs too little",
                "patch": repo.git("diff"),
            }
            print(json.dumps(task), file=tasks)

    def run(*options):
        main = "from grepo_training.cli.evaluate import main; main()"
        command = [sys.executable, "-c", main, "--tasks", "tasks.jsonl", "--repos", ".", *options]
        return subprocess.run([*command, "--jobs", "1"], cwd=folder, capture_output=True, text=True)

    return run


def test_tasks_without_an_effective_test_are_reported_apart(evaluate):
    report = json.loads(evaluate("--entropy", "--json").stdout)["entropy"]
    covered, uncovered = report["tasks"]

    assert Counts(**covered["counts"]) == Counts(4, 1, 4, 1, 2, 1, 3, 3, 1, 0)
    assert Counts(**uncovered["counts"]) == Counts(4, 1, 4, 1, 2, 0, 3, 3, 0, 1)
    assert covered["delta_h"] == pytest.approx(log2(4) - log2(2) - log2(3))
    for group, task in (("effective", covered), ("no_effective_test", uncovered)):
        assert report[group]["tasks"] == 1
        assert report[group]["means"]["delta_h"]["value"] == pytest.approx(task["delta_h"], 1e-5)


def test_the_tables_and_the_plot(evaluate, tmp_path):
    lines = evaluate("--plot", tmp_path / "plot.svg").stdout.splitlines()

    assert "covered 1 of 2 2.00 1.00 1.58 2.58 -0.58" in [" ".join(line.split()) for line in lines]
    assert any(line.startswith("No effective test") for line in lines)
    assert "An effective test (1)" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--entropy", "--method", "bm25"], "uses no tests"), (["--plot", "a.doc"], "end it in .png")],
)
def test_refusals(evaluate, options, cause):
    done = evaluate(*options)
    assert (done.returncode, done.stdout, cause in done.stderr) == (2, "", True)
