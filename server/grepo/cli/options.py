"""What the commands share. Each imports the engine late, so that `--help` loads none of it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

from grepo.cli import views
from grepo.operations.model_choice import check_model, model_path
from grepo_indexer.errors import InputError

if TYPE_CHECKING:
    from grepo.engine import Engine

# A short command keeps most of what it makes, so looking for garbage often is time lost.
_OBJECTS_PER_COLLECTION = 200_000
_Command = TypeVar("_Command", bound=Callable[..., None])


def single_option(
    flag: str, *, metavar: str, help: str, default: str | None = None
) -> Callable[[_Command], _Command]:
    """For what names an input. Of two values, click would keep the last without a word."""

    def only(context: click.Context, _: click.Parameter, values: tuple[str, ...]) -> str | None:
        if len(set(values)) > 1:
            raise InputError(f"{flag} is given {len(values)} times: give it once")
        return values[0] if values else default

    return click.option(flag, metavar=metavar, help=help, multiple=True, callback=only)


repo_option = single_option(
    "--repo",
    default=".",
    metavar="PATH",
    help="The repository. Default: the one around the current folder.",
)
at_option = single_option(
    "--at", metavar="REV", help="Read this git revision, not the working tree."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
model_option = click.option(
    "--model",
    metavar="PATH",
    callback=lambda context, parameter, value: model_path(value),
    help="A model from `grepo-train export`. Default: the adapted or the bundled one.",
)
_GIVEN = "grepo.given"
_SETTINGS = {
    "--thorough/--no-thorough": (None, "Rank by meaning too. Downloads a 99 MB encoder, once."),
    "--encoder": ("NAME", "An embedding model: a path, a name on Hugging Face, or `none`."),
    "--llm": ("NAME", "A GGUF model to rewrite the issue, a model of --llm-url, or `none`."),
    "--llm-url": ("URL", "An OpenAI-compatible endpoint, to send the issue to."),
    "--rerank/--no-rerank": (None, "Have the LLM reorder the top 20."),
    "--device": ("auto|cpu|cuda", "Where models run. Default: auto."),
}


def settings_options(command: _Command) -> _Command:
    """They are no arguments of the command: `given_settings` has them."""

    def keep(context: click.Context, parameter: click.Parameter, value: object) -> None:
        if value is not None:
            context.meta.setdefault(_GIVEN, {})[parameter.name] = value

    for flag, (metavar, text) in reversed(_SETTINGS.items()):
        option = click.option(
            flag, metavar=metavar, default=None, help=text, expose_value=False, callback=keep
        )
        command = option(command)
    return command


def given_settings() -> dict[str, object]:
    return dict(click.get_current_context().meta.get(_GIVEN, {}))


@contextmanager
def open_engine(repo: str, model: Path | None = None) -> Iterator[Engine]:
    """On the way out, it tells what happened to the index, unless a reply has said so."""
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    from grepo.engine import Engine

    check_model(model)  # Before the user types an issue.
    with closing(Engine(repo, model=model, given=given_settings(), detach=True)) as engine:
        yield engine
        views.tell_notes(engine.take_notes())
    gc.freeze()  # Python would search all objects for cycles as it exits.
