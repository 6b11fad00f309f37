"""How large a set's issues and fixes are: the GREPO paper's Table 2."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from grepo_indexer.index import Index
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.progress import Progress
from grepo_training.tasks.labels import derive_labels
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.sets import repo_key
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

_FORMAT = 1
PERCENTS = (10, 25, 50, 75, 90, 99)


def measure(index: Index, task: Task) -> dict[str, int]:
    patches = read_patch(task.patch) + read_patch(task.test_patch)
    signs = Counter(sign for patch in patches for hunk in patch.hunks for sign, _ in hunk.lines)
    snapshot = index.snapshot(task.base_commit)
    kinds: Counter[int] = Counter()
    for label in derive_labels(index, snapshot, task, "grepo"):
        path, _, name = label.rpartition("::")
        parsed = snapshot.files[snapshot.file_numbers[path]]
        kinds[int(parsed.nodes["kind"][parsed.names.index(name)])] += 1
    return {
        "issue_characters": len(task.problem_statement),
        "files_changed": len({patch.new_path or patch.old_path for patch in patches}),
        "lines_added": signs["+"],
        "lines_removed": signs["-"],
        "lines_changed": signs["+"] + signs["-"],
        "functions_changed": kinds[Kind.FUNCTION],
        "classes_changed": kinds[Kind.CLASS],
    }


def statistics(tasks: Sequence[Task], workers: Workers, progress: Progress) -> dict[str, Any]:
    """The report, as `--json` prints it."""
    measured, failures = [], {}
    for task, outcome in workers.run(measure, tasks, progress, "Measuring"):
        if isinstance(outcome, Failure):
            failures[task.instance_id] = outcome.reason
        else:
            measured.append(outcome)
    rows = measured[0] if measured else {}
    return {
        "format": _FORMAT,
        "tasks": len(tasks),
        "repositories": len({repo_key(task.repo) for task in tasks}),
        "title_only": sum(task.title_only for task in tasks),
        "mined": sum(task.mined for task in tasks),
        "unknown_test_patch": sum(not task.has_known_tests for task in tasks),
        "measured": len(measured),
        "quantiles": {row: _quantiles([m[row] for m in measured]) for row in rows},
        "failures": [
            {"instance_id": name, "reason": reason} for name, reason in sorted(failures.items())
        ],
    }


def _quantiles(values: list[int]) -> dict[str, int]:
    """Each is a value that some task has, so counts stay whole."""
    found = np.percentile(values, PERCENTS, method="inverted_cdf")
    return {str(percent): int(value) for percent, value in zip(PERCENTS, found, strict=True)}
