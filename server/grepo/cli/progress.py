"""Progress on stderr: a bar on a terminal, and a line per stage in a log."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from grepo.cli.terminal import tell
from grepo_indexer.progress import Progress, unit_of

# Shorter stages, such as parsing the files that were just saved, end before anyone could read them.
_FEWEST_STEPS = 20


@contextmanager
def shown_progress() -> Iterator[Progress]:
    with ExitStack() as stack:
        current_stage = None
        advance: Progress | None = None

        def report(stage: str, done: int, total: int) -> None:
            nonlocal current_stage, advance
            if total < _FEWEST_STEPS or sys.stderr is None:
                return
            if sys.stderr.isatty():
                advance = advance or stack.enter_context(_bars())
                advance(stage, done, total)
            elif stage != current_stage:
                current_stage = stage
                tell(f"{stage}: {total:,} {unit_of(stage)}")

        yield report


@contextmanager
def _bars() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    tasks: dict[str, progress.TaskID] = {}
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True),
        console=Console(stderr=True),
        transient=True,
    ) as bars:

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage, total=total)
            bars.update(tasks[stage], completed=done, total=total)

        yield advance
