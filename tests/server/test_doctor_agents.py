"""`grepo doctor` on the entries that start our server in agents' configurations."""

import json
import sys

import pytest

from grepo.cli.diagnosis import Patient, examine


@pytest.fixture(autouse=True)
def home_without_agents(tmp_path, monkeypatch):
    for name in (
        "HOME",
        "USERPROFILE",
        "APPDATA",
        "XDG_CONFIG_HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
    ):
        monkeypatch.setenv(name, str(tmp_path))


@pytest.fixture
def findings(shop):
    def find():
        found = examine(Patient(str(shop.path), {}))
        return [(state, text) for subject, state, text in found if subject == "Agents"]

    return find


def entry(command, *arguments, **more):
    return {"mcpServers": {"grepo": {"command": str(command), "args": list(arguments), **more}}}


def test_with_none_it_says_how_to_make_one(findings, shop):
    shop.write({".mcp.json": '{"mcpServers": {"other": {"command": "/gone"}}}'})
    shop.write({".cursor/mcp.json": "{ malformed, and not about us"})

    assert findings() == [("off", "to give an agent the MCP server, run `grepo setup`")]


@pytest.mark.parametrize("client", ["claude-code", "cursor", "vscode", "codex"])
def test_what_setup_wrote_passes_until_its_command_is_gone(grepo, shop, findings, client):
    grepo.text("setup", client, "--scope", "project", "--write", cwd=shop.path)
    ((state, text),) = findings()
    assert state == "ok"
    file, _, command = text.partition(" starts ")
    file = shop.path / file
    file.write_text(file.read_text().replace(json.dumps(command), '"/gone/bin/grepo"'))

    assert findings() == [
        (
            "problem",
            f"{file} starts /gone/bin/grepo, which is not there or cannot be run: "
            f"run `grepo setup {client} --scope project --write`",
        )
    ]


def test_the_users_own_file_fails_the_command(grepo, shop, tmp_path):
    (file := tmp_path / ".claude.json").write_text(json.dumps(entry("/gone")))

    done = grepo("doctor", cwd=shop.path)

    assert done.returncode == 1
    assert f"{file} starts /gone" in done.stderr
    assert "grepo setup claude-code --scope user --write" in done.stderr


@pytest.mark.parametrize(
    ("written", "state", "said"),
    [
        (entry("./moved"), "problem", "whose interpreter /gone/bin/python is not there"),
        (entry("${workspaceFolder}/works"), "ok", "works"),
        (entry("works", env={"PATH": "${workspaceFolder}"}), "ok", "works"),
        (entry("works"), "problem", "works, which is not there"),
        (entry("${input:python}"), "off", "which only its client can resolve"),
        (entry(sys.executable, "mcp", "--repo", "/gone"), "problem", "--repo /gone, which is not"),
        (entry(sys.executable, "mcp", "--model=/gone"), "problem", "--model /gone, which is not"),
        ({"mcpServers": {"grepo": {"url": "http://localhost/mcp"}}}, "ok", "by its URL"),
        ({"mcpServers": {"grepo": {}}}, "problem", "gives grepo no command"),
        ('{"mcpServers": {"grepo": ', "problem", "is malformed"),
    ],
)
def test_each_entry_is_judged_and_none_is_run(findings, shop, written, state, said):
    shop.write({"moved": "#!/gone/bin/python\n", "works": f"#!/bin/sh\ntouch {shop.path}/ran\n"})
    shop.write({".mcp.json": written if isinstance(written, str) else json.dumps(written)})
    for script in ("moved", "works"):
        (shop.path / script).chmod(0o755)

    ((found, text),) = findings()

    assert (found, said in text) == (state, True)
    assert not (shop.path / "ran").exists()
