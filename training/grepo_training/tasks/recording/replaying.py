"""A real fix's own tests, run at its parent commit as a developer would run them."""

import shlex
from collections.abc import Iterable, Iterator
from dataclasses import replace

from grepo_indexer.errors import InputError
from grepo_indexer.graph.edges import Edges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.runs.commands.contrast import Choice
from grepo_indexer.runs.commands.observing import Observation, observe
from grepo_indexer.runs.commands.run import Run
from grepo_training.tasks.labels import derive_labels
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.recording.checkout import Checkout
from grepo_training.tasks.recording.environments import Needs
from grepo_training.tasks.task import Task

_SECONDS = 25.0
_MOST_TESTS = 60
_OUTCOMES_ONLY = Choice([], [], None, (0, 0))


def replay(checkout: Checkout, task: Task, needs: Needs, contrast: float) -> Run:
    """Only tests that pass with the fix are run. Raises InputError if none then fails."""
    index = checkout.index
    if not derive_labels(index, index.snapshot(), task):
        raise InputError("the fix edits no function")
    checkout.apply(task.test_patch)
    snapshot = index.snapshot()
    tests = _changed_tests(checkout, snapshot, task)
    with checkout.launching(needs, _SECONDS) as launch:
        command = command_of(snapshot, tests)
        checkout.apply(task.patch)
        fixed, exited = Observation(index, command, launch).execute(command, launch, _OUTCOMES_ONLY)
        checkout.apply(task.patch, reverse=True)
        good = {it.test.function for it in fixed.passed}
        good -= {it.test.function for it in fixed.failures}
        if not (tests := [test for test in tests if snapshot.own_name(test) in good]):
            raise InputError(f"its tests do not pass with the fix: {exited.output[-1500:]}")
        run = observe(index, command_of(snapshot, tests), replace(launch, contrast=contrast))
    if not run.failures[0].test.name:
        raise InputError(f"none of its tests fails without the fix: {run.output[-500:]}")
    return run


def command_of(snapshot: Snapshot, tests: Iterable[int]) -> tuple[str, ...]:
    """One for all. A test that must be chosen by a pattern is run only if it is alone."""
    edges = Edges(snapshot)
    commands = [shlex.split(edges.of(test).command(test)) for test in tests]
    if not commands:
        raise InputError("its test patch changes no test")
    if not (named := [command for command in commands if "-k" not in command]):
        return tuple(commands[0])
    start = named[0][:-1]
    return (*start, *(command[-1] for command in named if command[:-1] == start))


def _changed_tests(checkout: Checkout, snapshot: Snapshot, task: Task) -> list[int]:
    """If it changes only their data or their helpers, all those of its files."""
    edges, changed, whole = Edges(snapshot), list[int](), list[int]()
    for patch in read_patch(task.test_patch):
        if (file := snapshot.file_numbers.get(patch.new_path or "")) is not None:
            whole += (snapshot.file_of == file).nonzero()[0].tolist()
            lines = _changed_lines(checkout, snapshot.paths[file]) if patch.old_path else ()
            changed += filter(None, (snapshot.node_at(file, line) for line in lines))
            changed += [] if patch.old_path else whole

    def tests_among(nodes: list[int]) -> list[int]:
        return [
            it for it in sorted(set(nodes)) if snapshot.tests[it] and edges.of(it).is_collected(it)
        ]

    return (tests_among(changed) or tests_among(whole))[:_MOST_TESTS]


def _changed_lines(checkout: Checkout, path: str) -> Iterator[int]:
    diff = checkout.index.repository.git("diff-files", "--patch", "--unified=0", "--", path)
    for line in diff.decode(errors="replace").split("\n"):
        if line.startswith("@@ "):
            start, _, count = line.split()[2][1:].partition(",")
            yield from range(int(start), int(start) + max(int(count or 1), 1))
