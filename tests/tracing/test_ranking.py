"""What traces add to a ranking, to a symbol and to an evaluation."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from grepo import Localizer
from grepo.engine import Engine

# Each decoy has the issue's words. Only a lookup by name leads to the function at fault.
DECOYS = "".join(
    f'def {name}_parcel(parcel):\n    """Heavy parcels."""\n    return parcel.{name}\n'
    for name in ("wrap", "stack", "label", "scan", "sort", "load", "hold", "lose", "find", "drop")
)
FILES = {
    "shop/depot.py": DECOYS,
    "shop/rules.py": """
        def apply(name, value):
            return globals()[f"_{name}"](value)

        def _k1(value):
            return value // 1000

        def _k2(value):
            return value - 1

        def _k3(value):
            return value
    """,
    "tests/test_rules.py": """
        from shop.rules import apply

        def test_heavy_parcels_cost_extra():
            assert apply("k1", 5000) == 5

        def test_identity():
            assert apply("k2", 1) == 1

        def test_other():
            assert apply("k3", 1) == 1
    """,
}
ISSUE = "Heavy parcels do not cost extra"


@pytest.fixture(scope="module")
def project(make_project, tmp_path_factory):
    """Traced at HEAD. The commit before it has the same code."""
    project = make_project(FILES)
    project.repo.commit()
    project.run("trace")
    return project


def ranked(project, issue, at=None):
    with Localizer(project.path) as localizer:
        return {result.name: result for result in localizer.localize(issue, 50, at).results}


def reason(result):
    return next((reason.text for reason in result.reasons if reason.kind == "test"), None)


def test_a_function_that_only_a_trace_connects_reaches_the_top_five(project):
    untraced, traced = ranked(project, ISSUE, "HEAD~")["_k1"], ranked(project, ISSUE)["_k1"]

    assert (untraced.rank > 10, reason(untraced)) == (True, None)
    assert traced.rank <= 5
    assert reason(traced) == "traced in test_heavy_parcels_cost_extra, a test like the issue"


def test_what_only_a_failing_test_ran_rises(project):
    found = ranked(project, "Identity is broken")

    assert (found["_k2"].rank, reason(found["_k2"])) == (1, "traced in test_identity, which fails")


def test_an_unrelated_failure_counts_for_little(project):
    found = ranked(project, ISSUE)

    assert found["_k1"].rank < found["_k2"].rank < found["_k3"].rank


def test_a_symbol_has_the_calls_and_tests_that_were_traced(project):
    with closing(Engine(project.path)) as engine:
        traced, untraced = engine.inspect("_k1"), engine.inspect("_k1", "HEAD~")
        callees = engine.inspect("apply").callees

    assert [place.name for place in traced.callers] == ["apply"]
    assert [place.name for place in traced.tests] == ["test_heavy_parcels_cost_extra"]
    assert [place.name for place in callees] == ["_k1", "_k2", "_k3"]
    assert (untraced.callers, untraced.tests) == ((), ())


def test_an_evaluation_ignores_traces_unless_told(project, tmp_path):
    (tmp_path / "acme__shop").symlink_to(project.path)
    patch = "--- a/shop/rules.py\n+++ b/shop/rules.py\n@@ -5 +5 @@\n"
    task = {
        "instance_id": "heavy",
        "repo": "acme/shop",
        "base_commit": project.repo.git("rev-parse", "HEAD").strip(),
        "problem_statement": ISSUE,
        "patch": patch + "-    return value // 1000\n+    return value // 100\n",
    }
    (tmp_path / "tasks.jsonl").write_text(json.dumps(task))

    def evaluate(*options):
        main = "from grepo_training.cli.evaluate import main; main()"
        given = ("--tasks", "tasks.jsonl", "--repos", ".", "--jobs", "1", "--entropy", "--json")
        output = subprocess.check_output(
            [sys.executable, "-c", main, *given, *options], cwd=tmp_path
        )
        report = json.loads(output)
        accuracy = report["overall"]["metrics"]["function_acc@5"]["value"]
        return report["traced"], accuracy, report["entropy"]["effective"]["tasks"]

    assert evaluate() == (None, 0, 0)
    assert evaluate("--traces") == (1, 1, 1)
