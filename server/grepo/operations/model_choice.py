"""The model file that the user chose. None stands for the bundled one."""

import os
from pathlib import Path


def model_path(given: str | os.PathLike[str] | None) -> Path | None:
    """Fixed now, whatever folder is current later. No shell expands the `~` of a client's file."""
    return None if given is None else Path(os.path.expanduser(given)).absolute()


def check_model(path: Path | None) -> None:
    """Raises InputError for a bad one. It loads onnxruntime, so no handshake may wait for it."""
    if path is not None:
        from grepo_model.ranking.network import load_network

        load_network(path)
