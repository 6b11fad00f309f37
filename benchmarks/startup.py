"""How soon each server answers in a repository that has no index.

    python benchmarks/startup.py path/to/django --tasks tasks.jsonl

It works on a clone in a temporary folder. Run it on an idle machine.
"""

import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import click

from clients import Client, LspClient, McpClient
from grepo_training.tasks.task import read_tasks
from harness import HEADINGS, fresh_clone, row, seconds

_STARTS = 9


def handshakes(kind: type[Client], checkout: Path) -> None:
    """From the start of the process. The baseline takes turns with it, to share any drift."""
    importing = partial(
        subprocess.run, [sys.executable, "-c", f"import {kind.library}"], check=True
    )
    ours, baselines = [], []
    for _ in range(_STARTS):
        baselines.append(seconds([importing]))
        start = time.perf_counter()
        with kind(checkout):
            ours.append(time.perf_counter() - start)
    baseline, name = statistics.median(baselines), f"importing `{kind.library}`"
    row(f"`grepo {kind.command}`, handshake", statistics.median(ours), baseline, name, "2 s")
    row(f"The slowest of {_STARTS}", max(ours), baseline, name, "2 s")


def first_call(checkout: Path, issue: str) -> None:
    """Beside a call that follows it, which has the index in memory."""
    with McpClient(checkout) as client:
        start = time.perf_counter()
        found = client.localize(issue)
        first, reports = time.perf_counter() - start, client.notifications
        second = seconds([partial(client.localize, issue)])
    row("First `localize_bug`", first, second, "the second", "50 s")
    print(
        f"\nThe first call reported its progress {reports} times. Its best results and its notes:"
    )
    for line in (*(f"{r['path']}::{r['name']}" for r in found["results"][:3]), *found["notes"]):
        print(f"  {line}")


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Its first is asked.")
def main(repository: str, tasks: Path) -> None:
    issue = read_tasks(tasks)[0].problem_statement
    with fresh_clone(repository) as (checkout, index):
        print(f"{sum(1 for _ in checkout.rglob('*.py')):,} Python files\n\n{HEADINGS}")
        for kind in (McpClient, LspClient):
            shutil.rmtree(index, ignore_errors=True)
            handshakes(kind, checkout)
        shutil.rmtree(index, ignore_errors=True)
        first_call(checkout, issue)


if __name__ == "__main__":
    main()
