"""Which other tests are worth running beside those that failed, and how."""

import re
from collections.abc import Iterable
from posixpath import dirname
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats, Ints, ranges
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import module_of
from grepo_indexer.runs.commands.journals import Journals, Runner
from grepo_indexer.runs.commands.run import End, Test

# The events that the observer follows: of a passing test, and of one that is run again.
ALLOWANCES = 1_000_000, 16_000_000
_NEAREST, _MOST_FILES, _MOST_FAILING = 30, 3, 12
_SAME_FILE, _BESIDE = 0.3, 0.2  # Added to a cosine. The second fades with the tests between.
# With such an option a test writes files, as its snapshots: it must be asked for by name.
_REWRITES = re.compile(r"--[\w-]*(?:update|regen|record|accept|overwrite|snapshot|pdb)")
_STOPS_EARLY = ("-f", "--failfast")

Function = tuple[str, str]  # A test's path, and its function's own name.


class Choice(NamedTuple):
    """As the observer's plan has it."""

    chosen: list[Function]  # The most wanted first.
    failing: list[str]  # The names of those to follow again, with more patience.
    seconds: float | None
    allowances: tuple[int, int] | None = ALLOWANCES


def choose(snapshot: Snapshot, found: Journals, seconds: float) -> Choice | None:
    """None if the run has shown enough."""
    failed = {_function(it.test): it for it in found.failures}
    failures = list(failed.values())[:_MOST_FAILING]
    again = [it.test for it in failures if it.end is End.FAILED and not it.is_whole]
    known = {_function(it.test) for it in found.passed if any(r.arcs for r in it.ran.values())}
    near = nearest_tests(snapshot, map(_function, (it.test for it in failures)))
    # Other cases of a failing function are the nearest of all.
    cased = [_function(it.test) for it in failures if it.test.name.endswith("]")]
    ended = {_function(it.test) for it in found.failures if it.end is not End.FAILED}
    wanted = [it for it in (*cased, *(it for it in near if it not in failed)) if it not in known]
    chosen = [it for it in dict.fromkeys([*map(_function, again), *wanted]) if it not in ended]
    return Choice(chosen, [test.name for test in again], seconds) if chosen else None


def nearest_tests(snapshot: Snapshot, failing: Iterable[Function]) -> list[Function]:
    """Each failing test's in turn, from its own folder: other folders may need other services."""
    orders = [_by_nearness(snapshot, *function) for function in failing]
    in_turn = (order[rank] for rank in range(_NEAREST) for order in orders if rank < len(order))
    functions = ((snapshot.path(node), snapshot.own_name(node)) for node in in_turn)
    return list(dict.fromkeys(functions))[: _NEAREST + 5 * len(orders)]


def command_for(runner: Runner, found: Journals, choice: Choice) -> list[str] | None:
    """The observer then leaves out the tests that are not chosen. None if it would not be safe."""
    if any(map(_REWRITES.match, runner.arguments + runner.configured)):
        return None
    if runner.kind == "pytest":  # Its plugin names the files.
        return [runner.python, *runner.program, *runner.arguments]
    tests = [it.test for it in found.failures] + [it.test for it in found.passed]
    kept, has_label = [], False
    for before, word in zip(["", *runner.arguments], runner.arguments, strict=False):
        if not before.startswith(("-s", "-t", "--start", "--top")) and _is_label(word, tests):
            has_label = True
        elif "-k" not in (before, word[:2]) and word not in _STOPS_EARLY:
            kept.append(word)
    failing = [failure.test for failure in found.failures]
    labels = (_module_label(path, test) for path, _ in choice.chosen for test in failing)
    added = dict.fromkeys(filter(None, labels)) if has_label else {}
    return [runner.python, *runner.program, *kept, *added]


def _function(test: Test) -> Function:
    return test.path, test.function


def _by_nearness(snapshot: Snapshot, path: str, name: str) -> list[int]:
    if (file := snapshot.file_numbers.get(path)) is None:
        return []
    folder = dirname(path)
    files = [number for number, other in enumerate(snapshot.paths) if dirname(other) == folder]
    tests = np.flatnonzero(snapshot.tests & np.isin(snapshot.file_of, files))
    is_beside = snapshot.file_of[tests] == file
    scores = _SAME_FILE * is_beside
    own = [row for row in np.flatnonzero(is_beside) if snapshot.own_name(tests[row]) == name]
    if own:  # An inherited test is not in its class's file.
        apart = np.abs(np.arange(len(tests)) - own[0])
        scores += _cosines(snapshot, tests, int(own[0])) + _BESIDE * is_beside / (1 + apart / 3)
    order = tests[np.argsort(-scores, kind="stable")][: np.count_nonzero(scores)].tolist()
    nearest_files = list(dict.fromkeys(snapshot.file_of[order].tolist()))[:_MOST_FILES]
    return [node for node in order if snapshot.file_of[node] in nearest_files]


def _cosines(snapshot: Snapshot, tests: Ints, row: int) -> Floats:
    """Between one test's terms and each one's. A term that few of them have counts most."""
    counts = snapshot.nodes["postings"][tests]
    held = snapshot.postings[ranges(snapshot.posting_starts[tests], counts)]["term"]
    holders = np.repeat(np.arange(len(tests)), counts)
    _, terms, frequencies = np.unique(held, return_inverse=True, return_counts=True)
    squares = np.log1p(len(tests) / frequencies[terms]) ** 2
    shared = np.bincount(holders, squares * np.isin(terms, terms[holders == row]), len(tests))
    lengths = np.sqrt(np.bincount(holders, squares, len(tests))) + 1e-9
    return np.asarray(shared / lengths / lengths[row])


def _is_label(word: str, tests: list[Test]) -> bool:
    """`pkg.tests`, `pkg.tests.test_io.Case.test_empty`, `Case`, or a path."""
    dotted = module_of(word.removeprefix("./").rstrip("/")).replace("/", ".")
    return any(f"{it.label}.".startswith((f"{dotted}.", f"__main__.{dotted}.")) for it in tests)


def _module_label(path: str, test: Test) -> str:
    """For a file in the test's folder. Empty for another, and if the test's file is the program."""
    module = test.label.removesuffix(".".join(["", *test.name.split("::")[1:]]))
    if dirname(path) != dirname(test.path) or module == "__main__":
        return ""
    if path == test.path:
        return module
    return ".".join([*module.split(".")[:-1], module_of(path).rpartition("/")[2]])
