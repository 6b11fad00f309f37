"""Where each client keeps its MCP servers, and what it is told to start."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import real_path

SERVER = "grepo"
Entry = dict[str, str | list[str]]


@dataclass(frozen=True, slots=True)
class Client:
    project_file: str
    user_file: Callable[[], Path]
    section: str  # The key that holds its servers.
    next_step: str
    has_type: bool = True
    # Its name for the open project, if it does not promise to start servers there.
    open_project: str | None = None
    # What to do instead, if a user's server has no way to learn the open project.
    instead_of_open_project: str | None = None

    def options_for_open_project(self) -> list[str]:
        """Those of a user's server that is given no folder."""
        if self.instead_of_open_project:
            raise InputError(
                "this client cannot tell a user's server which project is open: add --repo with "
                f"a folder of projects, use --scope project, or {self.instead_of_open_project}"
            )
        return ["--repo", self.open_project] if self.open_project else []

    def entry(self, options: list[str]) -> Entry:
        command, *arguments = _launcher()
        arguments += ["mcp", *options]
        for word in (command, *arguments):
            if word != word.encode(errors="replace").decode():
                raise InputError(f"{word} is not UTF-8, so no client can be told of it: rename it")
        kind: Entry = {"type": "stdio"} if self.has_type else {}
        return kind | {"command": command, "args": arguments}


def _launcher() -> list[str]:
    """This installation by its full path: a client's PATH seldom has a virtual environment."""
    started = Path(sys.argv[0]).absolute()
    if started.stem == "grepo" and (script := shutil.which(str(started))):
        return [os.path.normpath(script)]
    # `-P` keeps the project, where clients start servers, off the import path.
    return [sys.executable, "-P", "-m", "grepo"]


def _folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


CLIENTS = {
    "claude-code": Client(
        ".mcp.json",
        lambda: _folder("CLAUDE_CONFIG_DIR", "~") / ".claude.json",
        "mcpServers",
        "Start Claude Code again, and approve the server if it asks. /mcp lists it.",
    ),
    "cursor": Client(
        ".cursor/mcp.json",
        lambda: Path.home() / ".cursor/mcp.json",
        "mcpServers",
        "Restart Cursor, and check in its MCP settings that the server is switched on.",
        open_project="${workspaceFolder}",
    ),
    "vscode": Client(
        ".vscode/mcp.json",
        lambda: platformdirs.user_config_path("Code", False, roaming=True) / "User/mcp.json",
        "servers",
        'In VS Code, run "MCP: List Servers" and start it.',
        # It starts a user's server in the home folder, and refuses `${workspaceFolder}` there.
        instead_of_open_project="install the GREPO extension, which serves the open project",
    ),
    "codex": Client(
        ".codex/config.toml",
        lambda: _folder("CODEX_HOME", "~/.codex") / "config.toml",
        "mcp_servers",
        "Start Codex again; it reads a project's file only if you trust the project.",
        has_type=False,
    ),
}


def check_is_project(folder: Path) -> None:
    """Some clients start every server in `/` or the home folder, whatever project is open."""
    if folder == folder.parent or real_path("~").is_relative_to(folder):
        raise InputError(
            f"{folder} is not a project: "
            "add --repo with a project's folder, or with a folder of projects"
        )
