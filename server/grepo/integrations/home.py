"""The folders that are served only if the user names them."""

from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import real_path


def check_is_project(folder: Path) -> None:
    """Some clients start every server in `/` or the home folder, whatever project is open."""
    if folder == folder.parent or real_path("~").is_relative_to(folder):
        raise InputError(
            f"{folder} is not a project: "
            "add --repo with a project's folder, or with a folder of projects"
        )
