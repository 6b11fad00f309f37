"""The process beside `pytest --grepo`: it plans the observation, and ranks once the tests are over.

It prints the plan as a line of JSON, and reads one on how they ended. An empty line dismisses it.
"""

import json
import sys
from contextlib import closing
from typing import TYPE_CHECKING

import click

from grepo.cli import views
from grepo.cli.options import open_engine
from grepo.cli.ranking_view import RankingView
from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import real_path
from grepo_indexer.terminal import print_lines, run_command, use_one_thread_for_matrices
from grepo_model.request import Request

if TYPE_CHECKING:
    from grepo.engine import Engine
    from grepo_indexer.runs.commands.run import Run

_TOP = 5  # More would push the failures off the screen.


@click.command()
@click.argument("folder")
def companion(folder: str) -> None:
    use_one_thread_for_matrices()
    with open_engine(folder) as engine:
        root = engine.repository.root
        if engine.repository.common_dir is None and real_path("~").is_relative_to(root):
            raise InputError(f"{root} is not a project: give pytest the project's --rootdir")
        if run := _observed(engine):
            with views.progress() as progress:
                found = engine.localize(Request("", top=_TOP, run=run), progress)
            print_lines(RankingView(found, engine.repository, leaders=1).lines())
            views.tell_notes(found.notes)


def _observed(engine: "Engine") -> "Run | None":
    """None if no test failed, or their process is gone."""
    from grepo_indexer.index import Index
    from grepo_indexer.runs.commands.observing import STANDALONE, Observation, variables_for
    from grepo_indexer.runs.commands.process import Exit
    from grepo_indexer.runs.commands.stored import keep_latest

    launch = engine.launch()
    with closing(Index(engine.repository)) as index:
        index.source_roots = engine.settings().settings.source_roots
        observation = Observation(index, ("pytest",), launch)
        with observation.planned() as folder:
            plan = {"standalone": str(STANDALONE), "variables": variables_for(folder, launch.env)}
            print_lines([json.dumps(plan)])
            if not (line := sys.stdin.readline().strip()):
                return None
            found = observation.read(folder)
        ending = json.loads(line)
        click.get_current_context().color = ending.pop("color")
        run = observation.finish(found, Exit(**ending))
    keep_latest(engine.repository, run)
    return run


if __name__ == "__main__":
    run_command(companion, "grepo")
