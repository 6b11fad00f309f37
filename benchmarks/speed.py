"""Time, memory and size, each beside a baseline from the same run.

    python benchmarks/speed.py path/to/django --tasks tasks.jsonl

It works on a clone in a temporary folder, and needs ripgrep. Run it on an idle machine.
Bare parsing is of the files that the index parses, each by its own grammar, on one thread.
"""

import json
import platform
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import click
import psutil
import tree_sitter_python
from tree_sitter import Language, Parser

from clients import GREPO, McpClient
from grepo_indexer.git.repository import Repository
from grepo_indexer.git.worktree import list_names
from grepo_indexer.history import WINDOW
from grepo_indexer.languages import language_for, language_of, suffixes
from grepo_indexer.languages.common.language import QueriedLanguage
from grepo_indexer.workers import cores
from grepo_training.tasks.task import read_tasks
from harness import HEADINGS, fresh_clone, row, seconds

_ISSUES = 20
_GIT_LOG = ("git", "log", "-p", "-U0", "--first-parent", "--", *(f"*{it}" for it in suffixes()))
_IMPORTS = "import click, numpy, onnxruntime"
_RIPGREP = ("rg", "--count", "def __init__", ".")


class Bench:
    def __init__(self, checkout: Path, index: Path, issues: list[str]) -> None:
        self.checkout, self.index, self.issues = checkout, index, issues

    def snapshot(self) -> None:
        files = self.sources()
        commits = int(self.run("git", "rev-list", "--first-parent", "--count", "HEAD"))
        print(f"{len(files):,} source files, {size(files) / 1e6:.0f} MB, {commits:,} commits")
        print(f"{cores()} cores, {platform.machine()}\n")
        print(HEADINGS)
        parsing = seconds([partial(parse_bare, files)] * 3)
        snapshot = statistics.median(self.cold("index", "--history", "0") for _ in range(3))
        row("First snapshot", snapshot, parsing, "parsing", 2.2)
        first = self.cold("localize", text=self.issues[0])
        row("First `grepo localize`", first, parsing, "parsing")

    def sources(self) -> list[Path]:
        listed = list_names(Repository.find(self.checkout)).paths
        files = [self.checkout / path for path in listed if language_of(path)]
        return [
            file
            for file in files
            if file.is_file() and not language_for(file.name).why_skipped(file.read_bytes())
        ]

    def history(self) -> None:
        log = seconds([partial(self.run, *_GIT_LOG, output=subprocess.DEVNULL)])
        whole = seconds([partial(self.run, *GREPO, "index", "--history", "all")])
        row("Whole history", whole, log, "`git log`", 6)
        stored, git = size(self.index.rglob("*")), size((self.checkout / ".git").rglob("*"))
        row("Index with whole history", stored / 1e6, git / 1e6, "`.git`", 1, "MB")

    def queries(self) -> None:
        search = seconds([partial(self.run, *_RIPGREP)] * _ISSUES)
        with McpClient(self.checkout) as server:
            edited = self.checkout / server.localize(self.issues[0])["results"][0]["path"]
            self.wait_for_worker(server)
            warm = seconds(partial(server.localize, issue) for issue in self.issues)
            row("Query to a running server", warm, search, "ripgrep", 1)
            saved = seconds(partial(save_and_ask, edited, server, issue) for issue in self.issues)
            row("The same, right after saving a file", saved, search, "ripgrep", 2)
        self.run("git", "checkout", "--quiet", "--", ".")
        whole = seconds(partial(self.run, *GREPO, "localize", text=text) for text in self.issues)
        row("`grepo localize`, whole process", whole, search, "ripgrep", 6)
        floor = seconds([partial(self.run, sys.executable, "-c", _IMPORTS)] * _ISSUES)
        row("Of which, starting Python and its libraries", floor, search, "ripgrep")

    def memory(self) -> None:
        """From an empty index: the snapshot, the whole history, and then queries."""
        shutil.rmtree(self.index)
        with McpClient(self.checkout) as server, peaks(server.process.pid) as peak:
            server.localize(self.issues[0])
            self.wait_for_worker(server)
            for issue in self.issues:
                server.localize(issue)
        targets = {"Server's peak memory": "250 MB", "With its workers": ""}
        for (what, target), used in zip(targets.items(), peak, strict=True):
            print(f"| {what} | {used / 1e6:.0f} MB | | | {target} |")

    def wait_for_worker(self, server: McpClient) -> None:
        """It indexes all of the history, and then stores the edges."""
        time.sleep(5)
        while (status := self.status())["indexed_commits"] < status["commits"]:
            time.sleep(5)
        while psutil.Process(server.process.pid).children():
            time.sleep(1)
        time.sleep(1)  # For the server to take them up.

    def cold(self, *arguments: str, text: str = "") -> float:
        shutil.rmtree(self.index, ignore_errors=True)
        return seconds([partial(self.run, *GREPO, *arguments, text=text)])

    def status(self) -> dict[str, Any]:
        return dict(json.loads(self.run(*GREPO, "status", "--json")))

    def run(self, *command: str, text: str = "", output: int = subprocess.PIPE) -> bytes:
        done = subprocess.run(
            command, cwd=self.checkout, input=text.encode(), stdout=output, stderr=subprocess.PIPE
        )
        if done.returncode and (command, done.returncode) != (_RIPGREP, 1):  # It found nothing.
            raise click.ClickException(f"{command} failed: {done.stderr.decode(errors='replace')}")
        return done.stdout


def size(paths: Iterable[Path]) -> int:
    return sum(path.stat().st_size for path in paths if path.is_file())


@contextmanager
def peaks(pid: int) -> Iterator[list[int]]:
    """The most resident bytes of a process, and of it and all its descendants together."""
    process, found, ended = psutil.Process(pid), [0, 0], threading.Event()

    def own_bytes(child: psutil.Process) -> int:
        """Between vfork and exec, a child shows its parent's command and its parent's memory."""
        with suppress(psutil.NoSuchProcess):
            if (parent := child.parent()) and child.cmdline() != parent.cmdline():
                return int(child.memory_info().rss)
        return 0

    def sample() -> None:
        while not ended.wait(0.02):
            with suppress(psutil.NoSuchProcess):
                sizes = [process.memory_info().rss, *map(own_bytes, process.children(True))]
                found[:] = max(found[0], sizes[0]), max(found[1], sum(sizes))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield found
    finally:
        ended.set()
        sampler.join()


def parse_bare(files: list[Path]) -> None:
    for file in files:
        parser_of(language_for(file.name)).parse(file.read_bytes())


@cache
def parser_of(language: object) -> Parser:
    if isinstance(language, QueriedLanguage):
        return Parser(language.grammar.language)
    return Parser(Language(tree_sitter_python.language()))


def save_and_ask(path: Path, server: McpClient, issue: str) -> None:
    with path.open("a") as file:
        file.write("\n")
    server.localize(issue)


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
@click.option("--brief", is_flag=True, help="Only snapshots and queries, on the latest commits.")
def main(repository: str, tasks: Path, brief: bool) -> None:
    if shutil.which("rg") is None:
        raise click.ClickException("ripgrep is the baseline: install it")
    issues = [task.problem_statement for task in read_tasks(tasks)[:_ISSUES]]
    with fresh_clone(repository, WINDOW + 1 if brief else None) as (checkout, index):
        bench = Bench(checkout, index, issues)
        whole = (bench.snapshot, bench.history, bench.queries, bench.memory)
        for part in (bench.snapshot, bench.queries) if brief else whole:
            part()


if __name__ == "__main__":
    main()
