"""`grepo-eval --repo`: one repository, scored on its own fixes."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import silent
from grepo_model.ranking.network import BUNDLED_MODEL, load_network
from grepo_training.cli import evaluate as eval_cli
from grepo_training.cli.tables import MINED_CAVEAT
from grepo_training.fitting.adapting.storage import install
from grepo_training.tasks.local import mined_tasks, name_of
from grepo_training.tasks.task import write_tasks

NAMES = ("weigh_parcel", "print_label", "book_courier")


@pytest.fixture
def shop(make_repo, tmp_path):
    """Three fixes, each of the function that its message names, and then a feature."""
    files = {f"{name}.py": f"def {name}():\n    return 0\n" for name in NAMES}
    repo = make_repo(files, tmp_path / "my shop")
    for name in NAMES:
        repo.commit({f"{name}.py": f"def {name}():\n    return 1\n"}, f"Fix the result of {name}")
    repo.commit({"print_label.py": "def print_label():\n    return 2\n"}, "Let labels be wider")
    return repo


@pytest.fixture
def run(shop, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.chdir(shop.path)
        monkeypatch.setattr(sys, "argv", ["grepo-eval", "--jobs=1", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            eval_cli.main()
        return ended.value.code, *capsys.readouterr()

    return run


def report(run, *arguments):
    status, out, err = run("--repo", ".", "--json", *arguments)
    assert status == 0, err
    return json.loads(out)


def test_it_scores_the_fixes_and_says_what_messages_are_worth(run):
    status, out, err = run("--repo", ".", "--method", "bm25")

    assert status == 0
    assert "Scored: 3, of which 0 could not be run" in out
    assert "local/my-shop      3  100.0" in out
    assert MINED_CAVEAT in out
    assert "With so few fixes (3), the figures say little" in err


@pytest.mark.parametrize(
    ("options", "count"), [(["--all-commits"], 4), (["--limit", 2], 2), (["--at", "HEAD~3"], 1)]
)
def test_options_choose_the_commits(run, options, count):
    assert report(run, "--method", "bm25", *options)["overall"]["scored"] == count


@pytest.mark.parametrize("has_links", [True, False])
def test_real_issues_need_no_folder_of_clones(run, shop, tmp_path, monkeypatch, has_links):
    def refuse(*arguments, **options):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(Path, "symlink_to", refuse)
    mined = mined_tasks(Repository.find(shop.path), "HEAD", 3, False, silent)
    ours, lost, foreign = (replace(task, repo="acme/shop", mined=False) for task in mined)
    lost = replace(lost, base_commit="1" * 40)
    foreign = replace(foreign, repo="acme/other", base_commit="2" * 40)
    write_tasks(tmp_path / "issues.jsonl", [ours, lost, foreign])

    found = report(run, "--tasks", tmp_path / "issues.jsonl", "--method", "bm25")

    assert (list(found["repositories"]), found["mined"]) == (["acme/shop"], 0)
    assert [failure["instance_id"] for failure in found["failures"]] == [lost.instance_id]
    assert found["overall"]["metrics"]["mrr"]["value"] == 0.5


def test_an_adapted_model_ranks_on_request_and_only_from_its_commit_on(
    run, shop, contrary_model, tmp_path
):
    def rankings(*options):
        found = report(run, "--predictions", tmp_path / "ranked.jsonl", *options)
        return found["adapted"], (tmp_path / "ranked.jsonl").read_text().splitlines()

    _, bundled = rankings("--model", BUNDLED_MODEL)
    _, contrary = rankings("--model", contrary_model)
    assert set(bundled).isdisjoint(contrary)
    install(Repository.find(shop.path), contrary_model, shop.git("rev-parse", "HEAD~3").strip())

    assert rankings() == (None, bundled)
    assert rankings("--adapted") == (2, [bundled[0], *contrary[1:]])


def test_a_repository_that_the_model_learned_from_is_pointed_out(run, shop):
    name = load_network().metadata["data"]["repositories"][0]
    assert "learned from" not in run("--repo", ".")[2]
    shop.git("remote", "add", "origin", f"git@example.com:{name}.git")

    assert f"The bundled model learned from issues of {name}" in run("--repo", ".")[2]


@pytest.mark.parametrize(
    ("origin", "name"),
    [("https://example.com/acme/shop.git/", "acme/shop"), ("/srv/git/shop", "local/my-shop")],
)
def test_the_name_comes_from_a_hosted_origin(shop, origin, name):
    shop.git("remote", "add", "origin", origin)
    assert name_of(Repository.find(shop.path)) == name


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "Pass --repo PATH, or --tasks FILE or --runs DIR with --repos DIR"),
        (["--repo", ".."], "is not a git repository"),
        (["--repo", ".", "--at", "HEAD~4"], "has no usable fix: add --all-commits"),
        (["--repo", ".", "--clone"], "leave out --clone"),
        (["--repo", ".", "--tasks", "issues.jsonl", "--limit", 5], "leave out --limit"),
        (["--repo", ".", "--adapted", "--model", "m.onnx"], "leave out --adapted"),
    ],
)
def test_bad_input_is_one_line(run, options, cause):
    status, out, err = run(*options)

    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
