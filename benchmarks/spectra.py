"""FauxPy's spectrum methods on recorded runs, as predictions for `grepo-eval --against`.

    python benchmarks/spectra.py RUNS/fixes --repos REPOS --packages DIR --ochiai FILE --out DIR

DIR holds FauxPy and its dependencies for Python 3.9, without pytest (`pip install --target`). It
gets the failing and passing tests of each recorded run. A function counts as its most suspect
statement, and ties go by chance. Where it cannot run, as under Django's runner, the task has the
prediction of FILE, from `grepo-eval --method ochiai`.
"""

import argparse
import csv
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from grepo_indexer.index import Index
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.runs.commands.process import run_process
from grepo_training.evaluation.predictions import read_predictions, write_predictions
from grepo_training.tasks.recording.checkout import Checkout, checked_out
from grepo_training.tasks.recording.environments import BUNDLED, read_needs
from grepo_training.tasks.recording.records import Records
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_METHODS = ("Tarantula", "Ochiai", "Dstar")
_SECONDS, _DEPTH = 40, 100
# Its packages come last, so that the tests see the versions of their time. It commits each row to
# SQLite, which takes minutes on a disk.
_START = """
import sqlite3, sys, pytest
sys.path.append(sys.argv.pop(1))
connect = sqlite3.connect
def unsynced(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF")
    return connection
sqlite3.connect = unsynced
pytest.main()
"""


@dataclass(frozen=True)
class FauxPy:
    records: Records
    packages: Path

    def __call__(self, index: Index, task: Task) -> dict[str, list[str]]:
        run = self.records.run(task)
        if run.command[0] != "pytest":
            return {}
        tests = [*(it.test.name for it in run.failures), *(it.test.name for it in run.passed)]
        with checked_out(index.repository, task, self.records.scratch) as checkout:
            checkout.apply(task.test_patch)
            root = checkout.root
            with checkout.launching(read_needs(BUNDLED)[task.repo], _SECONDS) as launch:
                options = ("--src", ".", "--family", "sbfl", "--granularity", "statement")
                command = ["python", "-c", _START, str(self.packages), *tests, *options]
                env = {
                    **launch.env,
                    "COVERAGE_RCFILE": os.devnull,
                }  # Not the project's own filters.
                run_process([*launch.wrapper, *command], root, env, _SECONDS)
            found = {}
            for report in root.parent.glob(f"FauxPyReport_{root.name}_*"):
                tables = {method: report / f"Scores_{method}.csv" for method in _METHODS}
                found = {m: _ranked(checkout, it) for m, it in tables.items() if it.exists()}
                shutil.rmtree(report)
            return found


def _ranked(checkout: Checkout, table: Path) -> list[str]:
    snapshot, scores = checkout.index.snapshot(tests=False), dict[str, float]()
    for entity, score in list(csv.reader(table.read_text().splitlines()))[1:]:
        path, _, line = entity.removeprefix(f"{checkout.root}/").rpartition("::")
        file = snapshot.file_numbers.get(path)
        node = None if file is None else snapshot.node_at(file, int(line))
        if node is not None and snapshot.kinds[node] == Kind.FUNCTION:
            symbol = snapshot.symbol(node)
            scores[symbol] = max(float(score), scores.get(symbol, 0))
    return sorted(scores, key=lambda it: (-scores[it], crc32(it.encode())))[:_DEPTH]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", type=Path)
    for name in ("--repos", "--packages", "--ochiai", "--out"):
        parser.add_argument(name, type=Path, required=True)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    records = Records(options.runs.resolve())
    tasks = records.tasks()
    names = [task.instance_id for task in tasks]
    fallback = read_predictions(options.ochiai, names, set(names)).rankings
    results = Workers(options.repos, options.jobs).run(
        FauxPy(records, options.packages.resolve()), tasks
    )
    found = {task.instance_id: it for task, it in results if not isinstance(it, Failure)}
    print(f"FauxPy ranked {sum(any(it.values()) for it in found.values())} of {len(tasks)} tasks.")
    for method in _METHODS:
        rankings = {it: found.get(it, {}).get(method) or fallback[it] for it in names}
        write_predictions(options.out / f"{method.lower()}.jsonl", rankings)


if __name__ == "__main__":
    main()
