"""Indexing and query time, each beside a baseline from the same run.

    python benchmarks/speed.py path/to/django --tasks tasks.jsonl

It works on a clone in a temporary folder, and needs ripgrep. Run it on an idle machine.
"""

import os
import platform
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import tree_sitter_python
from tree_sitter import Language, Parser

import grepo
from grepo_indexer.parsing.workers import cores
from grepo_training.tasks import read_tasks

_ISSUES = 20


def seconds(actions: Iterable[Callable[[], object]]) -> float:
    """The median time of the actions."""
    times = []
    for action in actions:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def run(checkout: Path, *command: str, text: str = "") -> None:
    subprocess.run(command, cwd=checkout, input=text.encode(), capture_output=True, check=True)


def parse_bare(files: list[Path]) -> None:
    parser = Parser(Language(tree_sitter_python.language()))
    for file in files:
        parser.parse(file.read_bytes())


def measure(checkout: Path, index: Path, issues: list[str]) -> None:
    def command(*arguments: str, text: str = "") -> Callable[[], None]:
        return partial(run, checkout, sys.executable, "-m", "grepo", *arguments, text=text)

    def row(what: str, ours: float, baseline: float, name: str) -> None:
        print(f"| {what} | {ours:.2f} s | {ours / baseline:.1f}x {name} ({baseline:.3f} s) |")

    files = list(checkout.rglob("*.py"))
    size = sum(file.stat().st_size for file in files)
    print(
        f"{len(files):,} Python files, {size / 1e6:.0f} MB; {cores()} cores, {platform.machine()}"
    )
    print("\n| What | Time | Against |\n| --- | --- | --- |")
    parsing = seconds([partial(parse_bare, files)] * 3)
    row(
        "First `grepo localize`", seconds([command("localize", text=issues[0])]), parsing, "parsing"
    )
    shutil.rmtree(index)
    row("First `grepo index`", seconds([command("index")]), parsing, "parsing")

    search = seconds([partial(run, checkout, "rg", "--count", "def __init__", ".")] * _ISSUES)
    whole = seconds(command("localize", text=issue) for issue in issues)
    row("`grepo localize`, whole process", whole, search, "ripgrep")
    with grepo.Localizer(checkout) as localizer:
        edited = checkout / localizer.localize(issues[0]).results[0].path
        warm = seconds(partial(localizer.localize, issue) for issue in issues)
        row("Query to a running `Localizer`", warm, search, "ripgrep")

        def save_and_ask(issue: str) -> None:
            with edited.open("a") as file:
                file.write("# saved\n")
            localizer.localize(issue)

        saved = seconds(partial(save_and_ask, issue) for issue in issues)
        row("The same, after saving a file", saved, search, "ripgrep")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    stored = sum(file.stat().st_size for file in index.rglob("index.sqlite*"))
    print(f"\nPeak memory: {peak / 1e6:.0f} MB, {peak / size:.1f}x the source")
    print(f"Index: {stored / 1e6:.0f} MB, {stored / size:.1f}x the source")


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
def main(repository: str, tasks: Path) -> None:
    if shutil.which("rg") is None:
        raise click.ClickException("ripgrep is the baseline: install it")
    issues = [task.problem_statement for task in read_tasks(tasks)[:_ISSUES]]
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["GREPO_INDEX_DIR"] = str(folder / "index")
        run(folder, "git", "clone", "--quiet", "--shared", "--", repository, "checkout")
        measure(folder / "checkout", folder / "index", issues)


if __name__ == "__main__":
    main()
