"""Whether a server grows over many queries, mixed with edits and checkouts.

    python benchmarks/soak.py path/to/django --tasks tasks.jsonl

It works on a clone in a temporary folder, and exits with 1 if the last quarter of the queries
needed more than the second. The first quarter fills the server's caches. If the history is not
indexed by its end, as on a busy machine, the second waits for that.
"""

import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from clients import Client, LspClient, McpClient
from grepo_training.tasks.task import read_tasks
from harness import fresh_clone

_CLIENTS = {client.command: client for client in (McpClient, LspClient)}
_SAVE_EVERY, _LOOK_EVERY, _CHECKOUT_EVERY = 5, 10, 25  # Queries.
_COMMITS = 200  # A checkout goes to one of the last so many, and never twice to the same.
_MEMORY_NOISE = 1.03
_POLL_SECONDS, _MOST_POLLS = 10, 360


class Usage(NamedTuple):
    megabytes: float
    threads: float
    descriptors: float


def soak(client: Client, issues: list[str], queries: int) -> Iterator[Usage]:
    """The server's usage after each query."""
    chance, server = random.Random(0), psutil.Process(client.process.pid)
    git = ("git", "-C", str(client.folder))
    listed = subprocess.check_output([*git, "rev-list", "--first-parent", f"-{_COMMITS}", "HEAD"])
    commits = listed.decode().split()
    chance.shuffle(commits)
    for number in range(1, queries + 1):
        best = client.localize(f"{chance.choice(issues)}\n\nSeen {number} times.")["results"][0]
        yield Usage(server.memory_info().rss / 1e6, server.num_threads(), server.num_fds())
        if number == queries // 4:
            wait_for_history(client)
        if number % _LOOK_EVERY == 1:
            client.look_at(best["path"], best["name"])
        if number % _SAVE_EVERY == 2:
            with (client.folder / best["path"]).open("a") as file:
                file.write(f"\n\ndef added_{number}():\n    return {number}\n")
        if number % _CHECKOUT_EVERY == 0:
            commit = commits[number // _CHECKOUT_EVERY % len(commits)]
            subprocess.run([*git, "checkout", "--quiet", "--force", commit], check=True)


def wait_for_history(client: Client) -> None:
    """A server holds as much of it as is indexed, and indexes at a low priority."""
    for _ in range(_MOST_POLLS):
        status = client.status()
        if not (missing := status["commits"] - status["indexed_commits"]):
            return
        click.echo(f"Waiting for {missing:,} commits of history.", err=True)
        time.sleep(_POLL_SECONDS)
    raise click.ClickException("the server did not finish indexing the history")


def report(command: str, usages: list[Usage]) -> bool:
    """Prints each quarter's median. Returns whether there was no growth."""
    size = len(usages) // 4
    is_level = True
    for what, values in zip(Usage._fields, zip(*usages, strict=True), strict=True):
        quarters = [statistics.median(values[size * n : size * (n + 1)]) for n in range(4)]
        ratio = quarters[3] / quarters[1]
        is_level &= ratio <= (_MEMORY_NOISE if what == "megabytes" else 1)
        cells = (
            f"`grepo {command}`",
            what,
            *(f"{value:.0f}" for value in (*quarters, max(values))),
        )
        print(f"| {' | '.join(cells)} | {ratio:.2f} |", flush=True)
    return is_level


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
@click.option("--queries", type=click.IntRange(4), default=1000, show_default=True)
@click.option("--server", type=click.Choice(_CLIENTS), help="Default: each in turn.")
def main(repository: str, tasks: Path, queries: int, server: str | None) -> None:
    issues = [task.problem_statement for task in read_tasks(tasks)]
    print("| Server | What | Quarter 1 | 2 | 3 | 4 | Most | 4 over 2 |")
    print("| --- " * 8 + "|")
    grown = []
    for command in [server] if server else _CLIENTS:
        with fresh_clone(repository) as (checkout, _), _CLIENTS[command](checkout) as client:
            if not report(command, list(soak(client, issues, queries))):
                grown.append(command)
    if grown:
        raise click.ClickException(f"these grew: {', '.join(grown)}")


if __name__ == "__main__":
    main()
