"""Of a repository, a server tells nothing but the folders that it was started for."""

import shutil

import pytest

from grepo import InputError, Localizer
from grepo.mcp.boundary import Boundary

TAX = "def tax(cart):\n    rate = cart.rate\n    total = cart.total\n    return rate * total\n"
PRICE = "def price(cart):\n    return cart.price({})\n"
CALLER = "from public.price import price\n\ndef {}(cart):\n    return price(cart)\n"


@pytest.fixture(scope="module")
def repo(make_repo):
    """All that lies outside has `hidden` in its name, its text or its commit's subject."""
    repo = make_repo()
    repo.commit({"hidden/tax.py": TAX, "hidden/keep.py": "A = 1"}, "Add the hidden tax")
    repo.commit({"hidden/tax.py": None, "public/tax.py": TAX}, "Publish the tax")
    files = {
        "public/price.py": PRICE.format(1),
        "public-hidden/price.py": CALLER.format("hidden_price"),
        "tests/test_hidden.py": CALLER.format("test_hidden_price"),
        "hidden/broken.py": "def hidden(:",
        "pyproject.toml": "[tool.grepo]\nhidden = 1",
    }
    repo.commit(files, "Add prices")
    repo.git("checkout", "-qb", "topic")
    repo.commit({"hidden/keep.py": "A = 2"}, "Fix the hidden price")
    repo.commit({"public/price.py": PRICE.format(2)}, "Round")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "topic")
    make_repo({"a.py": "def hidden(): ..."}, repo.path / "hidden/inner")
    with Localizer(repo.path) as whole:  # So the index that they share holds it all.
        assert "hidden_price" in [result.name for result in whole.localize("price").results]
    return repo


@pytest.fixture(scope="module")
def agent(repo, serving):
    with serving(repo.path / "public") as agent:
        yield agent


def told(agent, tool, **arguments):
    reply = agent.start(tool, **arguments).result(300)
    assert "hidden" not in reply.model_dump_json()
    return reply.structured_content


@pytest.mark.parametrize("at", [None, "HEAD", "topic"])
def test_no_reply_tells_of_the_rest(agent, repo, at):
    found = told(agent, "localize_bug", issue="price tax", at=at, include_tests=True, detailed=True)
    assert {result["path"] for result in found["results"]} == {"public/price.py", "public/tax.py"}
    assert f"this server reads only public/ of {repo.path}" in found["notes"]
    assert told(agent, "inspect_symbol", symbol="price", at=at)["path"] == "public/price.py"
    for near_miss in ("hiden_price", "hiden/keep.py", "keep.py", "A"):
        assert told(agent, "inspect_symbol", symbol=near_miss, at=at) is None
    assert told(agent, "index_status")["files"] == 2


def test_history_starts_where_the_code_came_in(agent):
    (commit,) = told(agent, "inspect_symbol", symbol="tax")["commits"]
    assert (commit["subject"], commit["change"]) == ("Publish the tax", "added")
    assert told(agent, "inspect_symbol", symbol="price")["commits"][0]["merged"] == ["Round"]


def test_arguments_do_not_reach_the_rest(agent, repo):
    for folder in ("../hidden", repo.path / "hidden", "../hidden/inner", "../.git", "../gone"):
        assert "is outside" in agent.refusal("index_status", repo=str(folder))
    assert told(agent, "index_status", repo=str(repo.path))["files"] == 2
    assert "no source files under" in agent.refusal("localize_bug", issue="price", under="hidden")
    assert "no source file" in agent.refusal("inspect_symbol", symbol=f"{repo.path}/hidden/keep.py")
    assert "no source files in" in agent.refusal("localize_bug", issue="tax", at="HEAD~3")
    for argument in ("at", "good"):
        line = agent.refusal("localize_bug", issue="price", **{argument: "HEAD^{/tax}"})
        assert "would search the messages" in line


def test_other_ways_into_the_repository(make_repo, tmp_path):
    repo = make_repo({"public/a.py": "", "also/b.py": "", "rest/c.py": ""})
    part = make_repo({"d.py": ""})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", part.path, "rest/part")
    repo.git("worktree", "add", "-q", tmp_path / "fix")
    repo.write({"public/decoy/.git": f"gitdir: {repo.path}/.git"})
    boundary = Boundary([str(repo.path / "public"), str(repo.path / "also")])

    for folder in (None, "decoy", tmp_path / "fix", tmp_path / "fix/also"):
        assert boundary.find(folder and str(folder)).within == ("also/", "public/")
    for folder in (tmp_path / "fix/rest", "../rest/part", "../.git/modules/rest/part"):
        with pytest.raises(InputError, match="is outside"):
            boundary.find(str(folder))
    assert Boundary([str(repo.path / "public"), str(repo.path)]).find(None).within == ()


def test_git_init_around_a_served_folder(make_repo):
    repo = make_repo({"public/a.py": "", "rest/c.py": ""})
    shutil.rmtree(repo.path / ".git")
    boundary = Boundary([str(repo.path / "public")])
    repo.git("init", "-q")

    assert boundary.find(None).within == ("public/",)


def test_an_ignored_folder_is_served_only_if_the_user_names_it(make_repo):
    repo = make_repo({"a.py": "", ".gitignore": "code"})
    repo.write({"code/shop/b.py": ""})

    with pytest.raises(InputError, match=r"ignores .*shop, so it is not served"):
        Boundary([str(repo.path)]).find("code/shop")
    assert Boundary([str(repo.path / "code")]).find("shop").root == repo.path / "code/shop"


def test_jedi_resolves_for_the_served_folder(make_repo, agent_for, until):
    files = {"public/__init__.py": "", "public/price.py": PRICE.format(1), "lib/b/__init__.py": ""}
    agent = agent_for(make_repo(files).path / "public")

    agent.reply("inspect_symbol", symbol="public/price.py")

    assert until(lambda: agent.reply("index_status").structured_content["precise_files"]) == 1


def test_a_shared_clone_does_not_show_its_lenders_other_commits(make_repo, serving, tmp_path):
    lender = make_repo({"price.py": PRICE.format(1)})
    lender.git("clone", "-q", "--shared", ".", tmp_path / "clone")
    later = lender.commit({"secret.py": "def hidden_price(): ..."})
    with serving(tmp_path / "clone") as agent:
        assert told(agent, "localize_bug", issue="price", at="HEAD")["results"]
        assert "not in the history" in agent.refusal("localize_bug", issue="price", at=later)
        assert "not in the history" in agent.refusal("inspect_symbol", symbol="price", at=later)
