"""What the commands share. Each imports the engine late, so that `--help` loads none of it."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from grepo._cli.terminal import tell
from grepo._model import check_model, model_path

if TYPE_CHECKING:
    from grepo._engine import Engine

# A short command keeps most of what it makes, so looking for garbage often is time lost.
_OBJECTS_PER_COLLECTION = 200_000

repo_option = click.option(
    "--repo",
    default=".",
    metavar="PATH",
    help="The repository. Default: the one around the current folder.",
)
at_option = click.option(
    "--at", metavar="REV", help="Read this git revision, not the working tree."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model_option = click.option(
    "--model",
    metavar="PATH",
    callback=lambda context, parameter, value: model_path(value),
    help="A model from `grepo-train export`. Default: the adapted or the bundled one.",
)


@contextmanager
def open_engine(repo: str, model: Path | None = None) -> Iterator[Engine]:
    """On the way out, it tells what happened to the index, unless a reply has said so."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from grepo._engine import Engine

    check_model(model)  # Before the user types an issue.
    with closing(Engine(repo, model=model)) as engine:
        yield engine
        for note in engine.take_notes():
            tell(f"note: {note}")
    gc.freeze()  # Python would search all objects for cycles as it exits.
