import json
import os
import subprocess
import sys

import pytest

CART = """
def apply_discount(price, coupon):
    return price - coupon.amount

def checkout(cart):
    return sum(apply_discount(item.price, item.coupon) for item in cart)
"""
SHIPPING = """
LIMIT = 30

class Parcel:
    def weigh(self):
        return self.grams / 100

    def label(self):
        return self.address
"""
TESTS = """
from shop.cart import apply_discount

def test_apply_discount(coupon):
    assert apply_discount(coupon.amount, coupon) == 0
"""
FILES = {"shop/cart.py": CART, "shop/shipping.py": SHIPPING, "tests/test_cart.py": CART}
FIXES = {
    "discount": (
        "apply_discount ignores the coupon amount",
        "shop/cart.py",
        "- coupon",
        "* coupon",
    ),
    "weight": ("The coupon discount is wrong for heavy items", "shop/shipping.py", "100", "1000"),
    "limit": ("The limit of a parcel is too low", "shop/shipping.py", "30", "40"),
}
EVAL = "from grepo_training.cli.evaluate import main; main()"


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, **options
    )


@pytest.fixture(scope="module")
def shop(make_repo, tmp_path_factory):
    return make_repo(FILES, tmp_path_factory.mktemp("repos") / "acme__shop")


@pytest.fixture(scope="module")
def tasks(shop):
    """A hit, a miss at rank 1, and a fix outside any function. HEAD has moved on since."""
    records = {}
    for name, (issue, path, old, new) in FIXES.items():
        base = shop.commit(FILES)
        shop.write({path: FILES[path].replace(old, new)})
        records[name] = {
            "instance_id": name,
            "repo": "acme/shop",
            "base_commit": base,
            "problem_statement": issue,
            "patch": shop.git("diff"),
        }
    shop.commit({"shop/later.py": "def apply_discount_to_coupon_amount(): pass\n"})
    return records


@pytest.fixture
def grepo_eval(shop, tmp_path):
    def run(records, *options, program=EVAL, env=None):
        (tmp_path / "tasks.jsonl").write_text("".join(f"{json.dumps(r)}\n" for r in records))
        defaults = ["--tasks", "tasks.jsonl", "--repos", shop.path.parent, "--method", "bm25"]
        return python("-c", program, *defaults, "--jobs", 1, *options, cwd=tmp_path, env=env)

    return run


def read_predictions(path):
    lines = map(json.loads, path.read_text().splitlines())
    return {line["instance_id"]: line["functions"] for line in lines}


def test_predictions_are_the_ranking_of_grepo_localize(grepo_eval, shop, tasks, tmp_path):
    done = grepo_eval(tasks.values(), "--method", "gnn", "--jobs", 2, "--predictions", "out.jsonl")
    assert (done.returncode, done.stderr) == (0, "")
    predictions = read_predictions(tmp_path / "out.jsonl")
    for name, task in tasks.items():
        options = ["--repo", shop.path, "--at", task["base_commit"], "--json"]
        done = python("-m", "grepo", "localize", task["problem_statement"], *options, check=True)
        results = [it for it in json.loads(done.stdout)["results"] if it["kind"] == "function"]
        assert results
        assert predictions[name] == [f"{each['path']}::{each['name']}" for each in results]


def test_a_mixed_run_has_a_row_for_each_language(grepo_eval, shop, tasks):
    source = "package shop\n\nfunc Refund() int {\n\treturn 1\n}\n"
    base = shop.commit({"shop/refund.go": source})
    shop.write({"shop/refund.go": source.replace("1", "2")})
    refund = {"instance_id": "refund", "problem_statement": "Refund is wrong", "base_commit": base}
    refund = tasks["weight"] | refund | {"patch": shop.git("diff")}
    shop.git("checkout", ".")

    rows = json.loads(grepo_eval([tasks["weight"], refund], "--json").stdout)["languages"]
    firsts = {name: row["metrics"]["function_acc@1"]["value"] for name, row in rows.items()}
    assert firsts == {"go": 1, "python": 0}


def test_the_json_report(grepo_eval, tasks):
    references = {"discount": ["shop/cart.py::checkout"], "limit": []}
    records = [task | {"edited_functions": references.get(name)} for name, task in tasks.items()]
    report = json.loads(grepo_eval(records, "--json").stdout)
    overall = report.pop("overall")
    assert report == {
        "format": 1,
        "method": "bm25",
        "model": None,
        "protocol": "headline",
        "split": None,
        "predictions": None,
        "against": None,
        "repositories": {"acme/shop": overall},
        "texts": {},
        "languages": {},
        "unknown_tests": None,
        "failures": [],
        "traced": None,
        "adapted": None,
        "mined": 0,
        "shown": None,
        "entropy": None,
        "label_agreement": {
            "compared": 2,
            "agreed": 1,
            "disagreements": [
                {
                    "instance_id": "discount",
                    "only_derived": ["shop/cart.py::apply_discount"],
                    "only_reference": ["shop/cart.py::checkout"],
                }
            ],
        },
    }
    assert overall.pop("metrics")["function_acc@1"] == {"value": 0.5, "low": 0, "high": 1}
    assert overall == {"tasks": 3, "scored": 2, "left_out": 1, "failed": 0, "comparison": None}


def test_the_report_tells_of_the_notes_and_tests_that_a_user_sees(grepo_eval, shop, tasks):
    shop.commit(FILES | {"tests/test_cart.py": TESTS})
    fix = tasks["discount"] | {"base_commit": shop.git("rev-parse", "HEAD").strip()}
    shop.write({"tests/test_cart.py": TESTS.replace("== 0", "== 1")})
    records = [
        fix | {"test_patch": shop.git("diff")},
        fix | {"instance_id": "terse", "problem_statement": "The price"},
        fix | {"instance_id": "unmatched", "problem_statement": "Zebras migrate"},
    ]
    shop.git("checkout", ".")

    assert {
        "Tasks with a note of doubt, and a label in the top ten: 2 of 2 (100.0%)",
        "Tasks with no such note, and a label in the top ten: 1 of 1 (100.0%)",
        "Related tests in a file that the fix's tests change: 1 of 1 (100.0%)",
    } <= set(grepo_eval(records, "--method", "gnn").stdout.splitlines())


def test_neither_jobs_nor_the_order_of_tasks_changes_the_report(grepo_eval, tasks):
    report = grepo_eval(tasks.values(), "--json").stdout
    assert json.loads(report)["overall"]["scored"] == 2
    assert grepo_eval(reversed(tasks.values()), "--json", "--jobs", 2).stdout == report


def test_tasks_that_cannot_be_run_are_listed_and_count_as_misses(grepo_eval, tasks, tmp_path):
    good = tasks["discount"]
    broken = {
        "commit": ({"base_commit": "f" * 40}, "unknown revision", True),
        "issue": ({"problem_statement": " "}, "the issue is empty", True),
        "patch": ({"patch": good["patch"].replace("-    ret", "-    x")}, "does not apply", True),
        "repo": ({"repo": "acme/gone"}, "no clone of acme/gone", True),
        "by labels": (tasks["limit"] | {"problem_statement": ""}, "the issue is empty", False),
        "by patch": ({"repo": "acme/gone", "patch": ""}, "no clone", False),
        "by reference": ({"repo": "acme/gone", "edited_functions": []}, "no clone", False),
    }
    records = [good, *(good | case[0] | {"instance_id": name} for name, case in broken.items())]
    done = grepo_eval(records, "--json", "--predictions", "out/all.jsonl")
    report = json.loads(done.stdout)
    assert (done.returncode, report["overall"]["scored"], report["overall"]["failed"]) == (0, 5, 4)
    assert report["overall"]["metrics"]["function_acc@10"]["value"] == 0.2
    assert [failure["instance_id"] for failure in report["failures"]] == sorted(broken)
    for failure in report["failures"]:
        _, cause, scored = broken[failure["instance_id"]]
        assert cause in failure["reason"]
        assert failure["scored"] is scored
    predictions = read_predictions(tmp_path / "out/all.jsonl")
    assert list(predictions) == ["discount", *broken]
    assert predictions["repo"] == []


def test_the_text_report(grepo_eval, tasks):
    lost = tasks["weight"] | {"instance_id": "[red]\x1b[2J", "repo": "acme/gone"}
    output = grepo_eval([tasks["discount"], tasks["limit"], lost]).stdout
    assert output.startswith(
        "Method: bm25\nTasks: 3\nLeft out, as they edit no function: 1\n"
        "Scored: 2, of which 1 could not be run\n"
    )
    assert (
        "Files      Tasks                 Acc@1                 Acc@5                Acc@10\n"
        "overall        2   50.0 [  0.0, 100.0]   50.0 [  0.0, 100.0]   50.0 [  0.0, 100.0]\n"
        "acme/gone      1    0.0 [  0.0,   0.0]    0.0 [  0.0,   0.0]    0.0 [  0.0,   0.0]\n"
        "acme/shop      1  100.0 [100.0, 100.0]  100.0 [100.0, 100.0]  100.0 [100.0, 100.0]\n"
    ) in output
    assert "  [red]\\x1b[2J (a miss): no clone of acme/gone" in output


def test_tasks_that_all_edit_no_function_give_no_figures(grepo_eval, tasks):
    done = grepo_eval([tasks["limit"]])
    assert done.returncode == 0
    assert done.stdout.endswith("Scored: 0, of which 0 could not be run\n")


def test_clone_fills_a_new_folder(grepo_eval, shop, tasks):
    local_github = {
        "GIT_ALLOW_PROTOCOL": "file",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{shop.path.parent.as_uri()}/acme__.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/acme/",
    }
    records = [tasks["discount"], tasks["weight"] | {"repo": "acme/gone"}]
    done = grepo_eval(records, "--repos", "new", "--clone", "--json", env=os.environ | local_github)
    report = json.loads(done.stdout)
    assert report["repositories"]["acme/shop"]["metrics"]["mrr"]["value"] == 1
    assert [failure["reason"][:16] for failure in report["failures"]] == ["git clone failed"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tasks", "gone.jsonl"], "cannot read gone.jsonl"),
        (["--repos", "gone"], "gone does not exist"),
        (["--method", "magic"], "'magic' is not one of"),
        (["--model", "tasks.jsonl"], "bm25 has no model"),
        (["--method", "gnn", "--model", "tasks.jsonl"], "not a GREPO model"),
        (["--predictions", "tasks.jsonl"], "would overwrite the tasks"),
        (["--predictions", "tasks.jsonl/out"], "cannot write"),
    ],
)
def test_bad_usage_gets_one_line(grepo_eval, tasks, options, cause):
    done = grepo_eval(tasks.values(), *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_it_runs_without_torch(grepo_eval, tasks):
    hidden = "import sys; sys.modules.update(torch=None, onnx=None, grepo=None); "
    done = grepo_eval(tasks.values(), "--method", "gnn", program=hidden + EVAL)
    assert "Scored: 2, of which 0 could not be run" in done.stdout
