"""What the benchmarks of speed share: a fresh clone, a stopwatch and a table."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

HEADINGS = "| What | Ours | Baseline | Ratio | Target |\n| --- | --- | --- | --- | --- |"


@contextmanager
def fresh_clone(repository: str, depth: int | None = None) -> Iterator[tuple[Path, Path]]:
    """A checkout, and the folder that its index goes to. Both are deleted afterwards."""
    with TemporaryDirectory() as scratch:
        checkout, index = Path(scratch, "checkout").resolve(), Path(scratch, "index")
        os.environ["GREPO_INDEX_DIR"] = str(index)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed package has its bytecode.
        # As over a network, so that `.git` holds what a user's would, and no more.
        options = ("--quiet", "--no-local", *([f"--depth={depth}"] if depth else []))
        clone = ("git", "clone", *options, "--", repository, str(checkout))
        subprocess.run(clone, check=True)
        yield checkout, index


def seconds(actions: Iterable[Callable[[], object]]) -> float:
    """The median time of the actions."""
    times = []
    for action in actions:
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(
    what: str, ours: float, baseline: float, name: str, target: object = "", unit: str = "s"
) -> None:
    cells = (what, f"{ours:.3g} {unit}", f"{name}, {baseline:.3g} {unit}", f"{ours / baseline:.2f}")
    print(f"| {' | '.join(cells)} | {target} |", flush=True)
