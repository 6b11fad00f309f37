"""A command that fails prints one line, with the cause and the remedy."""

import os

import pytest


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["localize"], "the issue is empty: give its title and text"),
        (["localize", " \n"], "the issue is empty: give its title and text"),
        (
            ["--repo", ".", "status"],
            "--repo belongs to a command: write it after the command's name",
        ),
        (["localize", "bug", "--top", "0"], "top is 0: choose a number from 1 to 200"),
        (
            ["localize", "total", "is", "wrong"],
            "got 3 arguments for one issue: put its text, and any glob, in quotes",
        ),
        (
            ["localize", "README.md"],
            "README.md is a file: to read the issue from it, write --file before it",
        ),
        (
            ["localize", "--file", "gone.md"],
            "cannot read gone.md (No such file or directory): "
            "give --file a file that holds the issue",
        ),
    ],
)
def test_a_mistake_is_named_and_leaves_no_index(grepo, shop, arguments, line):
    assert grepo.refusal(*arguments, cwd=shop.path) == f"grepo: {line}"
    assert not (shop.path / ".git/grepo").exists()


def test_an_issue_over_the_limit(grepo, shop):
    assert grepo.refusal("localize", stdin=b"log " * 1_100_000, cwd=shop.path) == (
        "grepo: the issue is over the limit of 1,000,000 characters: leave out some of its logs"
    )


@pytest.mark.parametrize("command", [["localize", "bug"], ["show", "Cart"]])
def test_an_unknown_revision(grepo, shop, command):
    assert grepo.refusal(*command, "--at", "v9", cwd=shop.path) == (
        f"grepo: unknown revision 'v9' in {shop.path}: check its spelling, or fetch it"
    )


@pytest.mark.parametrize("command", ["localize bug", "index", "status", "show Cart", "mcp"])
def test_a_missing_folder(grepo, tmp_path, command):
    assert grepo.refusal(*command.split(), "--repo", "gone", cwd=tmp_path) == (
        "grepo: gone does not exist: name the repository's folder"
    )


@pytest.mark.parametrize("command", ["localize bug", "index", "status", "show Cart"])
def test_a_repository_without_code(grepo, make_repo, command):
    repo = make_repo({"README.md": "To do\n"})

    assert grepo.refusal(*command.split(), cwd=repo.path) == (
        f"grepo: no source files in {repo.path}: choose a repository with code"
    )


def test_an_unknown_folder_for_under(grepo, shop):
    assert "warehouse" in grepo.refusal("localize", "bug", "--under", "warehouse", cwd=shop.path)


@pytest.mark.parametrize(
    ("arguments", "cause", "command"),
    [
        (["localise"], "localise", "grepo"),
        (["localize", "--tpo", "3"], "--tpo", "grepo localize"),
        (["localize", "--top", "few"], "few", "grepo localize"),
        (["localize", "--top"], "--top", "grepo COMMAND"),
        (["show"], "PATH::NAME", "grepo show"),
        (["The total\nis wrong " * 100], "The total", "grepo"),
    ],
)
def test_bad_usage(grepo, tmp_path, arguments, cause, command):
    line = grepo.refusal(*arguments, cwd=tmp_path)

    assert cause in line
    assert line.endswith(f" See `{command} --help`.")
    assert len(line) < 250


def test_an_index_that_cannot_be_written_exits_with_1(grepo, shop):
    environment = {"GREPO_INDEX_DIR": str(shop.path / "README.md")}

    line = grepo.refusal("index", code=1, cwd=shop.path, env=environment)

    assert line.startswith("grepo: cannot use the index ")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_output_to_a_full_disk(grepo, shop):
    with open("/dev/full", "wb") as full, grepo.start("index", cwd=shop.path, stdout=full) as run:
        assert run.stderr.read() == (
            b"grepo: cannot write the output (No space left on device): send it elsewhere\n"
        )
    assert run.returncode == 1


def test_a_broken_installation_shows_its_traceback_only_on_request(grepo, shop, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('built for\\nanother Python')")
    broken = {"PYTHONPATH": str(tmp_path)}

    assert grepo.refusal("index", code=1, cwd=shop.path, env=broken) == (
        "grepo: unexpected ImportError (built for another Python): "
        "set GREPO_DEBUG=1 to see where it arose"
    )
    assert "Traceback" in grepo("index", cwd=shop.path, env=broken | {"GREPO_DEBUG": "1"}).stderr
