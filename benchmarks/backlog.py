"""The time and memory of `grepo triage`, beside as many queries to a running server.

    python benchmarks/backlog.py path/to/django --tasks tasks.jsonl

It works on a clone in a temporary folder, whose index it builds first. Triage is timed as a whole
process, with both reports, and the server only once it has answered. Run it on an idle machine.
It exits with 1 if triage is over its target, or its memory is not level.
"""

import json
import random
import statistics
import subprocess
import time
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path

import click
import psutil

from clients import GREPO, McpClient
from grepo_training.tasks.task import read_tasks
from harness import HEADINGS, fresh_clone, row

_TARGET = 1.2
_MEMORY_NOISE = 1.05


def cpu_seconds(process: psutil.Process) -> float:
    """With the children that it has waited for."""
    return float(sum(process.cpu_times()[:4]))


def serve(checkout: Path, issues: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of the CPU."""
    with McpClient(checkout) as server:
        server.localize(issues[0])
        process = psutil.Process(server.process.pid)
        start, used = time.perf_counter(), cpu_seconds(process)
        for issue in issues:
            server.localize(issue)
        return time.perf_counter() - start, cpu_seconds(process) - used


def triage(checkout: Path, issues: list[str]) -> tuple[float, float, list[float]]:
    """The same, and the megabytes after each answer."""
    backlog = checkout.with_name("backlog.jsonl")
    lines = (json.dumps({"id": number, "body": issue}) for number, issue in enumerate(issues))
    backlog.write_text("\n".join(lines))
    reports = (f"--report={backlog.with_suffix(suffix)}" for suffix in (".md", ".html"))
    command = (*GREPO, "triage", str(backlog), "--json", *reports)
    sizes, answers = [], 0
    start, used = time.perf_counter(), cpu_seconds(psutil.Process())
    with subprocess.Popen(command, cwd=checkout, stdout=subprocess.PIPE) as child:
        assert child.stdout
        process = psutil.Process(child.pid)
        for line in child.stdout:
            answers += "error" not in json.loads(line)
            with suppress(psutil.NoSuchProcess):
                sizes.append(process.memory_info().rss / 1e6)
    if child.returncode or answers != len(issues):
        raise click.ClickException(f"triage answered {answers} of {len(issues)} issues")
    return time.perf_counter() - start, cpu_seconds(psutil.Process()) - used, sizes


@click.command(help=__doc__)
@click.argument("repository", type=click.Path(exists=True, file_okay=False, resolve_path=True))
@click.option("--tasks", type=click.Path(path_type=Path), required=True, help="Issues to ask.")
@click.option("--issues", "size", type=click.IntRange(8), default=1000, show_default=True)
def main(repository: str, tasks: Path, size: int) -> None:
    known = [task.problem_statement for task in read_tasks(tasks)]
    random.Random(0).shuffle(known)  # Some projects' issues take more memory: keep quarters alike.
    texts = islice(cycle(known), size)
    issues = [f"{text}\n\nSeen {number} times." for number, text in enumerate(texts)]
    with fresh_clone(repository) as (checkout, _):
        subprocess.run([*GREPO, "index"], cwd=checkout, check=True, capture_output=True)
        served, served_cpu = serve(checkout, issues)
        took, took_cpu, sizes = triage(checkout, issues)
    print(HEADINGS)
    row(f"Triage of {size:,} issues", took, served, "a server", _TARGET)
    row("The same, in CPU time", took_cpu, served_cpu, "a server")
    second, last = (statistics.median(sizes[size * n // 4 : size * (n + 1) // 4]) for n in (1, 3))
    row("Memory in the last quarter", last, second, "the second", _MEMORY_NOISE, "MB")
    if took > served * _TARGET or last > second * _MEMORY_NOISE:
        raise click.ClickException("it missed a target")


if __name__ == "__main__":
    main()
