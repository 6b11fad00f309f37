"""How fast tasks are prepared, and whether training needs more memory for more of them.

    python benchmarks/preparing.py --tasks tasks.jsonl --repos repos

It uses the indexes that it finds, and first fills any gaps in them. Run it on an idle machine.
"""

import json
import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from grepo_indexer.workers import cores
from grepo_training.fitting.prepared import Prepared
from harness import HEADINGS, row, seconds

_TRAIN = (sys.executable, "-m", "grepo_training")
_MORE = 20  # The long run has this many times the tasks of the short one.
_SHORT = 100
_MEMORY_NOISE = 1.05


def train(*arguments: object) -> float:
    """Returns the process's peak memory in MB."""
    process = subprocess.Popen([*_TRAIN, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"grepo-train {arguments[0]} failed")
    return usage.ru_maxrss / 1e3


def speed(given: tuple[object, ...], scratch: Path, name: str) -> None:
    """The baseline, in one process, comes after a run that fills the indexes."""
    prepare = partial(train, "prepare", *given, "--out")
    prepare(scratch / name)
    count = len(Prepared.open(scratch / name).entries)
    alone = seconds([partial(prepare, scratch / f"{name}-alone", "--jobs", 1)])
    together = seconds([partial(prepare, scratch / f"{name}-together")])
    what = f"Preparing {count} tasks, {name}, {cores()} cores"
    row(what, count / together, count / alone, "one core", "5 tasks/s", "tasks/s")


def peak(prepared: Path, scratch: Path, copies: int) -> float:
    """Of one epoch. Each copy of a task is a file of its own, so that no cache can share them."""
    folder, manifest = scratch / f"{copies}", json.loads((prepared / "prepared.json").read_bytes())
    folder.mkdir()
    entries = []
    for number, entry in enumerate(manifest["tasks"][:_SHORT] * copies):
        os.link(prepared / entry["file"], folder / f"{number}.npz")
        entries.append(entry | {"file": f"{number}.npz"})
    (folder / "prepared.json").write_text(json.dumps(manifest | {"tasks": entries}))
    return train("fit", "--data", folder, "--out", folder / "run", "--epochs", 1, "--device", "cpu")


@click.command()
@click.option("--tasks", required=True, type=click.Path(exists=True))
@click.option("--repos", required=True, type=click.Path(exists=True))
@click.option("--retriever", type=click.Path(exists=True), help="Also time the paper's inputs.")
def main(tasks: str, repos: str, retriever: str | None) -> None:
    given = ("--tasks", tasks, "--repos", repos)
    print(HEADINGS)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        speed(given, scratch, "default")
        if retriever:
            speed(
                (*given, "--recipe", "paper-small", "--retriever", retriever),
                scratch,
                "paper-small",
            )
        short, long = (peak(scratch / "default", scratch, copies) for copies in (1, _MORE))
    row(f"Training's peak memory, {_MORE} times the tasks", long, short, f"{_SHORT} tasks", 1, "MB")
    if long > short * _MEMORY_NOISE:
        sys.exit("Training's memory grows with the number of tasks.")


if __name__ == "__main__":
    main()
