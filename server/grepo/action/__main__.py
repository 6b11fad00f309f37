"""The Action's steps. Only their inputs and the issue's number come from the environment."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import click

from grepo.action.comment import comment_on
from grepo.action.reports import failures_in
from grepo.engine import Engine
from grepo.formats.markdown import MarkdownAnswer
from grepo.integrations.github.links import Link
from grepo_indexer.errors import InputError
from grepo_indexer.git.github_hosts import actions_host
from grepo_indexer.terminal import run_command, tell, use_one_thread_for_matrices
from grepo_model.request import Request

_MOST_RESULTS = 10
_path = click.option("--path", envvar="INPUT_PATH", default=".")
_top = click.option("--top", envvar="INPUT_TOP", default=5, type=click.IntRange(1, _MOST_RESULTS))


@click.group()
def action() -> None:
    use_one_thread_for_matrices()


@action.command()
@_path
def index(path: str) -> None:
    """Brings the index up to date, for the cache."""
    with _opened(path) as engine:
        engine.update(history=None, precise=False)
    tell("The index is up to date.")


@action.command()
@_path
@_top
@click.option("--min-score", envvar="INPUT_MIN_SCORE", required=True, type=click.FloatRange(0, 1))
@click.option("--project", envvar="GITHUB_REPOSITORY", required=True)
@click.option("--event", envvar="GITHUB_EVENT_PATH", required=True, type=click.Path(path_type=Path))
def comment(path: str, top: int, min_score: float, project: str, event: Path) -> None:
    """Writes, updates or removes the comment on the event's issue."""
    fields = json.loads(event.read_bytes())
    if fields["action"] in ("deleted", "transferred"):
        tell("The issue is gone.")
        return
    link = Link(actions_host(), project, int(fields["issue"]["number"]))
    with _opened(path) as engine:
        tell(comment_on(link, engine, top, min_score, may_add=fields["issue"]["state"] == "open"))


@action.command()
@_path
@_top
@click.option("--junit", envvar="INPUT_JUNIT", required=True)
@click.option("--to", envvar="GITHUB_STEP_SUMMARY", required=True, type=click.Path(path_type=Path))
def summarize(path: str, top: int, junit: str, to: Path) -> None:
    """Adds the suspects of the failed tests to the job's summary."""
    report, problems = failures_in([line.strip() for line in junit.splitlines() if line.strip()])
    for problem in problems:
        tell(problem)
    if not report:
        tell("No failed test was read, so there is no summary.")
        return
    with _opened(path) as engine:
        found = engine.localize(Request(report, top=top))
        lines = MarkdownAnswer(
            replace(found, notes=(*problems, *found.notes)), engine.repository
        ).lines()
    with to.open("a", encoding="utf-8") as summary:
        print(*lines, sep="\n", file=summary)
    tell("The suspects are in the job's summary.")


@contextmanager
def _opened(path: str) -> Iterator[Engine]:
    if not os.path.isdir(path) or not os.listdir(path):
        raise InputError(f"there is no code in {path!r}: run actions/checkout first, or set `path`")
    with closing(Engine(path)) as engine:
        yield engine


if __name__ == "__main__":
    # The runner obeys some lines of a log, and an error may quote what it read.
    tell(f"::stop-commands::{(token := secrets.token_hex(16))}")
    try:
        run_command(action, "grepo")
    finally:
        tell(f"::{token}::")
