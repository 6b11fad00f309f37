"""`grepo localize`: its result and its options."""

import pytest

from grepo import Localizer


def symbols(found):
    return [f"{result['path']}::{result['name']}" for result in found["results"]]


def test_json_has_the_shape_of_the_contract(grepo, shop, crash):
    found = grepo.json("localize", crash, cwd=shop.path)

    assert list(found) == [
        *("commit", "results", "files", "tests", "notes", "failures"),
        *("shortlist", "commits", "show_commits"),
    ]
    assert found["commit"] == shop.git("rev-parse", "HEAD").strip()
    first = found["results"][0]
    reasons, score, focus = first.pop("reasons"), first.pop("score"), first.pop("focus_lines")
    assert first == {
        "rank": 1,
        "path": "shop/prices.py",
        "name": "unit_price",
        "kind": "function",
        "start_line": 1,
        "end_line": 3,
        "signature": "def unit_price(cost, count)",
        "excerpt": [{"line": 3, "text": "return cost / count"}],
        "changes_with": [],
        "language": "python",
    }
    assert 0 < score <= 1
    assert focus[0] == 3
    assert all(list(reason) == ["kind", "text"] for reason in reasons)
    assert "traceback" in [reason["kind"] for reason in reasons]
    assert list(found["files"][0]) == ["path", "score"]


def test_text_gives_place_name_score_code_and_reasons(grepo, shop, crash):
    (result,) = grepo.json("localize", crash, "--top", "1", cwd=shop.path)["results"]

    assert grepo.text("localize", crash, "--top", "1", cwd=shop.path).splitlines() == [
        f"1. shop/prices.py:3  unit_price  {result['score']:.2f}",
        "             1  def unit_price(cost, count):",
        "             2      cost = float(cost)",
        "           > 3      return cost / count",
        *(f"     {reason['kind']:9}  {reason['text']}" for reason in result["reasons"][:2]),
        "",
        "Related tests",
        "  pytest tests/test_prices.py::test_unit_price",
    ]


def test_places_open_from_the_current_folder(grepo, shop, crash, tmp_path):
    def first_place(cwd):
        return grepo.text("localize", crash, "--repo", shop.path, cwd=cwd).split()[1]

    assert first_place(shop.path / "shop/mail") == "../prices.py:3"
    assert first_place(shop.path.parent) == "project/shop/prices.py:3"
    assert first_place(tmp_path) == f"{shop.path}/shop/prices.py:3"


def test_at_reads_a_commit_and_leaves_the_checkout_alone(grepo, shop, crash):
    old = shop.git("rev-parse", "HEAD").strip()
    shop.commit({"shop/prices.py": None})

    text = grepo.text("localize", crash, "--at", "HEAD~1", "--top", "1", cwd=shop.path)

    assert text.startswith(f"Line numbers are those of commit {old[:12]}.\n1. shop/prices.py:3 ")
    assert shop.git("status", "--porcelain") == ""


def test_a_bare_repository_is_read_at_head(grepo, shop, crash, tmp_path):
    shop.git("clone", "-q", "--bare", ".", tmp_path / "shop.git")

    text = grepo.text("localize", crash, "--repo", "shop.git", cwd=tmp_path)

    assert text.split()[1:3] == ["shop/prices.py:3", "unit_price"]


def test_tests_are_ranked_only_on_request(grepo, shop, crash):
    test = "tests/test_prices.py::test_unit_price"

    assert test not in symbols(grepo.json("localize", crash, cwd=shop.path))
    assert test in symbols(grepo.json("localize", crash, "--include-tests", cwd=shop.path))


def test_no_results_is_a_success_with_a_note(grepo, make_repo):
    repo = make_repo({"settings.py": "DEBUG = True\n"})

    done = grepo("localize", "DEBUG is on", cwd=repo.path)

    assert (done.returncode, done.stdout) == (0, "No results.\n")
    assert done.stderr.startswith("note: ")


@pytest.mark.parametrize(
    ("folder", "under"),
    [("", "shop/cart.py"), ("shop/mail", "../cart.py"), ("tests", "shop/cart.py")],
)
def test_under_is_read_from_the_current_folder_then_from_the_root(
    grepo, shop, crash, folder, under
):
    found = grepo.json("localize", crash, "--under", under, cwd=shop.path / folder)

    assert {result["path"] for result in found["results"]} == {"shop/cart.py"}


def test_under_ignores_a_namesake_outside_the_repository(grepo, shop, crash, tmp_path):
    (tmp_path / "shop").mkdir()

    found = grepo.json("localize", crash, "--repo", shop.path, "--under", "shop", cwd=tmp_path)

    assert symbols(found)[0] == "shop/prices.py::unit_price"


def test_exclude_may_be_repeated(grepo, shop, crash):
    found = grepo.json(
        "localize", crash, "--exclude", "pri*.py", "--exclude", "shop/mail", cwd=shop.path
    )

    assert {result["path"] for result in found["results"]} == {"shop/cart.py"}


@pytest.mark.parametrize(
    ("option", "keyword", "value"),
    [("--query", "queries", "deliver a receipt"), ("--entity", "entities", "send_receipt")],
)
def test_hints_reach_the_ranking(grepo, shop, option, keyword, value):
    issue = "The cart's total is wrong"

    hinted = grepo.json("localize", issue, option, value, cwd=shop.path)

    with Localizer(shop.path) as localizer:
        assert hinted == localizer.localize(issue, **{keyword: value}).to_dict()
        assert hinted != localizer.localize(issue).to_dict()


def test_text_names_what_is_likely_to_change_too(grepo, make_repo):
    source = "def {}(frame):\n    return frame.magic_prefix + frame.payload_length + {}\n"
    repo = make_repo({"other.py": "".join(f"def step{n}():\n    pass\n" for n in range(20))})
    for n in range(3):
        repo.commit({"wire.py": source.format("pack", n) + source.format("unpack", n)})

    text = grepo.text("localize", "`pack` loses the payload", "--top", "1", cwd=repo.path)

    assert text.splitlines()[-1] == "     with       unpack"
