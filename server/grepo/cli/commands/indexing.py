"""`grepo index` and `grepo status`."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from grepo.cli import views
from grepo.cli.options import json_option, model_option, open_engine, repo_option, settings_options
from grepo.operations.replies import Contents, Status, TraceStatus, Updated
from grepo.operations.wording import by_language, count, short
from grepo_indexer.escapes import printable
from grepo_indexer.terminal import print_json, print_lines, styled

_LABEL_WIDTH = len("Syntax errors")


def _depth(context: click.Context, parameter: click.Parameter, value: str) -> int | None:
    if value == "all":
        return None
    if not re.fullmatch(r"[0-9]{1,18}", value):
        raise click.BadParameter(f"{value!r} is neither a number of commits nor `all`.")
    return int(value)


@click.command()
@click.option(
    "--history",
    default="all",
    metavar="N|all",
    callback=_depth,
    help="How many commits to read, newest first. Default: all.",
)
@click.option("--precise", is_flag=True, help="Then have Jedi resolve Python's open calls.")
@click.option("--include-tests", is_flag=True, help="Have the encoder embed test files too.")
@settings_options
@repo_option
def index(history: int | None, precise: bool, include_tests: bool, repo: str) -> None:
    """Build or refresh the index: the current files, tests included, and then history.

    The other commands index what they need by themselves; this does it ahead of time. It may be
    stopped at any moment, and goes on from there when it is run again. It also downloads the
    models that are set, and has the encoder embed the functions.

    \b
      grepo index --history 0
      grepo index --precise
    """
    with open_engine(repo) as engine, views.progress() as progress:
        updated = engine.update(progress, history=history, precise=precise, tests=include_tests)
    print_lines(_indexed(updated))


@click.command()
@model_option
@json_option
@repo_option
def status(model: Path | None, as_json: bool, repo: str) -> None:
    """Say what the index holds, and where it is."""
    with open_engine(repo, model) as engine:
        found = engine.status()
    if as_json:
        print_json(asdict(found))
    else:
        print_lines(_status_lines(found))


def _indexed(updated: Updated) -> Iterator[str]:
    found = updated.contents
    parsed = count(updated.files_parsed, "new or changed file")
    yield f"Indexed {_contents(found)}. Parsed {parsed}."
    yield from (f"{label}: {files}." for label, files in _languages(found).items())
    if updated.commits_read:
        yield f"Read {count(updated.commits_read, 'commit')} of history."
    if updated.files_resolved:
        yield f"Resolved the calls of {count(updated.files_resolved, 'file')} with Jedi."
    if updated.functions_embedded:
        yield f"Embedded {count(updated.functions_embedded, 'new or changed function')}."
    if found.syntax_errors or found.skipped:
        troubled = count(len(found.syntax_errors) + len(found.skipped), "file")
        yield f"{troubled} could not be read in full: see `grepo status`."


def _status_lines(found: Status) -> Iterator[str]:
    pending = count(found.pending_files, "file")
    state = {
        "empty": "not built yet: the first `grepo localize` builds it",
        "stale": f"{pending} new or changed, which the next query will parse",
        "current": "up to date",
    }
    rows = {
        "Repository": [found.repository],
        "Commit": [found.commit or "none"],
        "Index": [f"{found.index} ({found.index_bytes / 1e6:.1f} MB)"],
        "Model": [found.model],
        "State": [state[found.state]],
    }
    if found.adapted_at:
        rows["Model"].append(f"adapted to this repository at {short(found.adapted_at)}")
    if found.state != "empty":
        rows["Code"] = [_contents(found)]
        rows |= {label: [files] for label, files in _languages(found).items()}
    if found.commits:
        rows["History"] = [f"{found.indexed_commits:,} of {count(found.commits, 'commit')}"]
    if found.precise_files:
        rows["Jedi"] = [f"{count(found.precise_files, 'Python file')} resolved"]
    if found.traces:
        rows["Traces"] = _trace_lines(found.traces)
    rows["Syntax errors"] = views.capped(found.syntax_errors)
    rows["Skipped"] = views.capped([f"{path} ({why})" for path, why in found.skipped.items()])
    for label, values in rows.items():
        for position, value in enumerate(values):
            heading = styled(("" if position else label).ljust(_LABEL_WIDTH), bold=True)
            yield f"{heading}  {printable(value)}"


def _trace_lines(traces: TraceStatus) -> list[str]:
    when = f"{count(traces.days_old, 'day')} ago" if traces.days_old else "today"
    origin = f"traced {'mostly ' if traces.other_commits else ''}{when}"
    if traces.commit:
        distance = "outside this history"
        if traces.commits_old is not None:
            distance = f"{count(traces.commits_old, 'commit')} old"
        origin += f" at {short(traces.commit)} ({distance})"
    share = traces.changed_functions / max(traces.functions, 1)
    return [
        f"{count(traces.tests, 'test')} ({traces.failing:,} failing), {origin}",
        f"{traces.changed_functions:,} of {count(traces.functions, 'traced function')} "
        f"({share:.0%}) changed or gone since",
    ]


def _languages(found: Contents | Status) -> dict[str, str]:
    kinds = {"Source files": found.languages, "Text files": found.text_files}
    return {label: by_language(files) for label, files in kinds.items() if files}


def _contents(found: Contents | Status) -> str:
    classes, functions = count(found.classes, "class"), count(found.functions, "function")
    files = count(found.files, "source file")
    return f"{files} with {classes} and {functions}"
