"""How time and memory grow with the code: one repository, and then the same with others in it.

    python benchmarks/scale.py path/to/django path/to/others/* --tasks tasks.jsonl

The others' Python files are added to a clone of the first, a folder for each, in one commit. So the
code grows and the history does not. If they are too few, they are added again with a line changed
in each file, since equal files are parsed only once. Run it on an idle machine.
"""

import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import click

from clients import GREPO, McpClient
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_of
from grepo_indexer.workers import cores
from grepo_training.tasks.task import read_tasks
from harness import HEADINGS, fresh_clone, row, seconds
from speed import Bench, peaks, size
from startup import first_call

_QUERY_TARGET = 2
_COMMIT = ("git", "-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "commit")


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    is_query: bool = False


def measure(bench: Bench) -> Iterator[Figure]:
    """From an empty index."""
    start = time.perf_counter()
    command = (*GREPO, "index", "--history", "0")
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen(command, cwd=bench.checkout, stdout=quiet, stderr=quiet) as process,
        peaks(process.pid) as peak,
    ):
        if status := process.wait():
            raise click.ClickException(f"`grepo index` failed with status {status}")
    yield Figure("First snapshot", time.perf_counter() - start, "s")
    yield Figure("Its peak memory, with workers", peak[1] / 1e6, "MB")
    yield Figure("Its index", size(bench.index.rglob("*")) / 1e6, "MB")
    yield Figure("First `grepo localize`", bench.cold("localize", text=bench.issues[0]), "s")

    bench.run(*GREPO, "index", "--history", "all")  # Or the server's worker would, beside queries.
    whole = seconds(partial(bench.run, *GREPO, "localize", text=text) for text in bench.issues)
    yield Figure("`grepo localize`, whole process", whole, "s", is_query=True)
    with McpClient(bench.checkout) as server, peaks(server.process.pid) as peak:
        server.localize(bench.issues[0])
        time.sleep(5)  # Its worker finds that there is nothing to index.
        warm = seconds(partial(server.localize, issue) for issue in bench.issues)
    yield Figure("Query to a running server", warm, "s", is_query=True)
    yield Figure("Server's peak memory", peak[0] / 1e6, "MB")


def sources(others: Sequence[Repository]) -> Iterator[tuple[str, bytes]]:
    """Without end: round after round of the Python files at each `HEAD`."""
    trees = [
        {
            path: blob
            for path, blob in other.tree(other.resolve("HEAD")).items()
            if language_of(path)
        }
        for other in others
    ]
    if not any(trees):
        raise click.ClickException("name other repositories, with Python files, after the first")
    for turn in count(1):
        for number, (other, tree) in enumerate(zip(others, trees, strict=True)):
            with other.blobs() as blobs:
                for path, blob in tree.items():
                    data = blobs.read(blob, MAX_FILE_BYTES + 1) or b""
                    yield f"joined_{turn}_{number}/{path}", data + b"\n# %d\n" % turn * (turn > 1)


def join(bench: Bench, others: Sequence[Repository], wanted_bytes: float) -> None:
    for path, data in sources(others):
        file = bench.checkout / path
        file.parent.mkdir(parents=True, exist_ok=True)
        wanted_bytes -= file.write_bytes(data)
        if wanted_bytes <= 0:
            print(f"Added files up to {path.partition('/')[0]} (round, repository)")
            break
    bench.run("git", "add", "--force", ".")
    bench.run(*_COMMIT, "--quiet", "--no-gpg-sign", "--no-verify", "-m", "Join other repositories")
    time.sleep(2)  # A fresher file is read again by every query.


def code_bytes(checkout: Path) -> int:
    files = list(checkout.rglob("*.py"))
    print(f"{len(files):,} Python files, {size(files) / 1e6:.1f} MB")
    return size(files)


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.argument("others", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
@click.option("--issues", default=20, type=click.IntRange(1), show_default=True, help="How many.")
@click.option("--times", default=10, type=click.IntRange(2), show_default=True, help="Code size.")
def main(repository: str, others: tuple[str, ...], tasks: Path, issues: int, times: int) -> None:
    texts = [task.problem_statement for task in read_tasks(tasks)[:issues]]
    joined = [Repository.find(path) for path in others if not os.path.samefile(path, repository)]
    with fresh_clone(repository) as (checkout, index):
        bench = Bench(checkout, index, texts)
        small = code_bytes(checkout)
        alone = list(measure(bench))
        shutil.rmtree(index)
        join(bench, joined, small * (times - 1))
        growth = code_bytes(checkout) / small
        print(f"{cores()} cores, {platform.machine()}\n\n{HEADINGS}")
        for before, after in zip(alone, measure(bench), strict=True):
            target = _QUERY_TARGET if after.is_query else f"{growth:.1f}"
            row(after.what, after.value, before.value, "alone", target, after.unit)
        shutil.rmtree(index)
        first_call(checkout, texts[0])


if __name__ == "__main__":
    main()
