"""`grepo setup`: what it prints, where it writes, and that a client can start the result."""

import asyncio
import json
import os
import subprocess
import sys
import tomllib

import pytest
import tomlkit
from mcp import Client, StdioServerParameters

# The key of its servers, the project's file, and the user's file on Linux.
CLIENTS = {
    "claude-code": ("mcpServers", ".mcp.json", ".claude.json"),
    "cursor": ("mcpServers", ".cursor/mcp.json", ".cursor/mcp.json"),
    "vscode": ("servers", ".vscode/mcp.json", ".config/Code/User/mcp.json"),
    "codex": ("mcp_servers", ".codex/config.toml", ".codex/config.toml"),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = tmp_path / "home"
    folder.mkdir()
    for name in ("HOME", "USERPROFILE", "APPDATA"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return folder


def entry(client, text):
    settings = tomllib.loads(text) if client == "codex" else json.loads(text)
    return settings[CLIENTS[client][0]]["grepo"]


def files(folder):
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


@pytest.mark.parametrize("client", CLIENTS)
def test_it_prints_what_it_would_write_at_the_root(grepo, shop, home, client):
    path = shop.path / CLIENTS[client][1]

    printed = grepo("setup", client, cwd=shop.path / "shop/mail")

    assert entry(client, printed.stdout) == {
        **({} if client == "codex" else {"type": "stdio"}),
        "command": grepo.path,
        "args": ["mcp", "--repo", str(shop.path)],
    }
    assert printed.stderr == f"This goes in {path}. Add --write to merge it into that file.\n"
    assert shop.git("status", "--short") == ""

    said = grepo.text("setup", client, "--write", "--repo", str(shop.path), cwd=home)

    assert said == f"Wrote the server grepo to {path}.\n"
    assert path.read_text() == printed.stdout
    assert files(home) == []


@pytest.mark.parametrize("client", ["claude-code", "cursor", "codex"])
def test_a_users_server_is_for_the_open_project(grepo, shop, home, client):
    path = home / CLIENTS[client][2]

    grepo.text("setup", client, "--scope", "user", "--write", cwd=shop.path)

    project = ["--repo", "${workspaceFolder}"] if client == "cursor" else []
    assert entry(client, path.read_text())["args"] == ["mcp", *project]
    assert path.stat().st_mode & 0o777 == 0o600
    assert (files(home), shop.git("status", "--short")) == ([CLIENTS[client][2]], "")


@pytest.mark.skipif(sys.platform != "linux", reason="VS Code's folder differs by system")
def test_a_users_server_for_vscode_needs_a_folder(grepo, shop, home):
    command = ("setup", "vscode", "--scope", "user", "--write")

    assert "add --repo with a folder of projects" in grepo.refusal(*command, cwd=shop.path)
    assert files(home) == []

    grepo.text(*command, "--repo", "..", cwd=shop.path)

    written = entry("vscode", (home / CLIENTS["vscode"][2]).read_text())
    assert written["args"] == ["mcp", "--repo", str(shop.path.parent)]
    assert "is up to date" in grepo.text(*command, cwd=shop.path)


@pytest.mark.parametrize("command", [["mcp"], ["setup", "claude-code", "--write"]])
def test_the_home_folder_is_served_only_if_it_is_named(grepo, home, command):
    for folder in (home, home.parent):
        assert grepo.refusal(*command, cwd=folder) == (
            f"grepo: {folder} is not a project: "
            "add --repo with a project's folder, or with a folder of projects"
        )
    assert files(home.parent) == []
    grepo.text(*command, "--repo", "~", cwd=home)


def test_a_named_folder_is_not_widened_to_its_repository(grepo, shop):
    for scope in ("project", "user"):
        printed = grepo.text("setup", "cursor", "--scope", scope, "--repo=shop/mail", cwd=shop.path)

        assert entry("cursor", printed)["args"] == ["mcp", "--repo", str(shop.path / "shop/mail")]


def write_entry(client, path, given):
    path.parent.mkdir(parents=True, exist_ok=True)
    dumps = tomlkit.dumps if client == "codex" else json.dumps
    path.write_text(dumps({CLIENTS[client][0]: {"grepo": given}}))


@pytest.mark.parametrize("client", CLIENTS)
def test_what_the_user_added_is_kept(grepo, shop, client):
    path, added = shop.path / CLIENTS[client][1], ["--repo=/billing", "--model", "/m.onnx"]
    own = {"env": {"GITHUB_TOKEN": "t"}, "timeout": 90}
    arguments = ["-P", "-m", "grepo", "mcp", "--wait", "10", "--repo", "/moved", *added]
    write_entry(client, path, {"command": "/old/python", "args": arguments} | own)

    done = grepo("setup", client, "--write", cwd=shop.path)

    assert entry(client, path.read_text()) == {
        **({} if client == "codex" else {"type": "stdio"}),
        "command": grepo.path,
        "args": ["mcp", "--wait", "10", "--repo", str(shop.path), *added],
        **own,
    }
    assert done.stderr.startswith("Replaced /moved in its arguments.\n")


@pytest.mark.parametrize(
    ("scope", "folders"),
    [
        ("project", ["--repo", "/billing", "--repo", "."]),
        ("project", ["--repo=shop/mail"]),
        ("project", ["--repo", "${workspaceFolder}"]),
        ("user", ["--repo", "/code"]),
    ],
)
def test_the_users_choice_of_folders_is_kept(grepo, shop, home, scope, folders):
    path = (home if scope == "user" else shop.path) / ".cursor/mcp.json"
    write_entry("cursor", path, {"command": "grepo", "args": ["mcp", *folders]})

    grepo.text("setup", "cursor", "--write", "--scope", scope, cwd=shop.path)

    assert entry("cursor", path.read_text())["args"] == ["mcp", *folders]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--frozen", "grepo", "mcp"], "through another program"),
        ("mcp --wait 10", "must be a list of strings"),
    ],
)
def test_arguments_that_cannot_be_kept_stop_it(grepo, shop, arguments, cause):
    path = shop.path / ".mcp.json"
    write_entry("claude-code", path, given := {"command": "uv", "args": arguments})

    assert cause in grepo.refusal("setup", "claude-code", "--write", cwd=shop.path)
    assert entry("claude-code", path.read_text()) == given


@pytest.mark.parametrize(
    ("client", "variable", "name"),
    [("claude-code", "CLAUDE_CONFIG_DIR", ".claude.json"), ("codex", "CODEX_HOME", "config.toml")],
)
def test_a_moved_user_folder_and_a_named_repo(grepo, tmp_path, home, client, variable, name):
    arguments = ("setup", client, "--scope", "user", "--write", "--repo", ".")
    env = {variable: str(home / "moved")}

    grepo.text(*arguments, cwd=tmp_path, env=env)

    path = home / "moved" / name
    assert entry(client, path.read_text())["args"] == ["mcp", "--repo", str(tmp_path)]
    assert grepo.text(*arguments, cwd=tmp_path, env=env) == f"{path} is up to date.\n"


@pytest.mark.parametrize("as_module", [False, True])
def test_a_client_starts_it_without_our_path(grepo, make_shop, crash, tmp_path, as_module):
    shop = make_shop({"grepo.py": "raise SystemExit('the repository ran')"}, tmp_path / 'é "a" $b')
    ours = [sys.executable, "-m", "grepo"] if as_module else [grepo.path]
    printed = subprocess.check_output([*ours, "setup", "codex", "--repo", shop.path], cwd=tmp_path)
    server = StdioServerParameters(
        **entry("codex", printed.decode()), env={"PATH": os.defpath}, cwd=shop.path
    )

    async def ask():
        async with Client(server) as client:
            return await client.call_tool("localize_bug", {"issue": crash})

    assert asyncio.run(ask()).structured_content["results"][0]["name"] == "unit_price"


@pytest.mark.parametrize(
    ("link", "target"),
    [(".cursor", "../home"), (".cursor/mcp.json", "../../home/new"), (".cursor", ".git/hooks")],
)
def test_a_repositorys_link_cannot_lead_the_write_away(grepo, make_repo, tmp_path, link, target):
    repo = make_repo(path=tmp_path / "project")
    (repo.path / link).parent.mkdir(exist_ok=True)
    (repo.path / link).symlink_to(target)
    before = files(tmp_path)

    assert "out of the working tree" in grepo.refusal("setup", "cursor", "--write", cwd=repo.path)
    assert files(tmp_path) == before


def test_a_link_within_the_repository_is_followed(grepo, make_repo):
    repo = make_repo({"agents.json": "{}"})
    (repo.path / ".mcp.json").symlink_to("agents.json")

    grepo.text("setup", "claude-code", "--write", cwd=repo.path)

    assert entry("claude-code", (repo.path / "agents.json").read_text())["command"] == grepo.path


@pytest.mark.parametrize("client", ["cursor", "codex"])
def test_in_the_home_folder_it_does_not_spoil_the_users_server(grepo, home, client):
    grepo.text("setup", client, "--write", "--scope", "user", cwd=home)

    assert "is up to date" in grepo.text("setup", client, "--write", cwd=home)


def test_a_malformed_file_gets_one_line(grepo, make_repo):
    repo = make_repo({".mcp.json": '{\n  "a": 1\n  "b": 2\n}\n'})

    assert grepo.refusal("setup", "claude-code", "--write", cwd=repo.path) == (
        f"grepo: {repo.path}/.mcp.json is malformed (Expecting ',' delimiter: line 3 column 3 "
        "(char 13)): correct it, and run this again"
    )
    assert repo.git("status", "--short") == ""


def test_folders_that_cannot_be_a_project(grepo, make_repo, tmp_path, latin1_name):
    (tmp_path / latin1_name).mkdir()

    assert "no working tree" in grepo.refusal("setup", "codex", cwd=make_repo().path / ".git")
    assert "is not UTF-8" in grepo.refusal("setup", "codex", cwd=tmp_path / latin1_name)
