"""Plants faults where a repository's tests go, a few at a time, and records what then fails."""

import ast
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from random import Random

from grepo_indexer.errors import InputError
from grepo_indexer.languages import Role
from grepo_indexer.runs.commands.contrast import Choice, Function, nearest_tests
from grepo_indexer.runs.commands.launch import Launch
from grepo_indexer.runs.commands.observing import Observation
from grepo_indexer.runs.commands.run import Ran, Run, Site, lines_of
from grepo_training.tasks.recording.checkout import Checkout
from grepo_training.tasks.recording.mutations import mutate, statements_in
from grepo_training.tasks.recording.records import Fault, with_faults

AT_ONCE = 8  # Starting a runner takes longer than a fault's tests do.
_SURVEY_SECONDS = 12.0
_SURVEYED_FILES, _TESTS_OF_A_FILE = 40, 40
_SLOWEST = 0.05  # Of a test that is used, in seconds.
_AIMED, _NEAR = 3, 14  # Of the tests that run a fault's line; and of those around the first.
_TRIES = 200
_ALLOWANCES = 1_000_000, 1_000_000

Line = tuple[str, int]


class Planter:
    """It first runs a sample of the tests, to know which pass and which lines each reaches."""

    def __init__(self, checkout: Checkout, launch: Launch, random: Random) -> None:
        self._checkout, self._launch = checkout, replace(launch, contrast=0)
        self._snapshot = checkout.index.snapshot()
        self._seconds: dict[Function, float] = defaultdict(float)
        self._tests: dict[Line, set[Function]] = defaultdict(set)
        self._startup = 0.0
        self._survey(random)
        self._texts = checkout.index.sources(self._snapshot, {path for path, _ in self._tests})
        self._statements = [
            (path, statement, names, sorted(tests))
            for path, text in sorted(self._texts.items())
            for statement, names in statements_in(_parsed(text) or ast.Pass())
            if (tests := self._tests.get((path, statement.lineno)))
        ]
        if not self._statements:
            raise InputError("no quick test passes that runs any of its code")
        self._nearest = cache(lambda test: nearest_tests(self._snapshot, [test]))

    def plant(self, random: Random) -> tuple[Run, list[Fault]]:
        """The faults that no test noticed are there too, with no failing tests."""
        faults, chosen = [], []
        for fault, tests in self._choose(random):
            faults.append(fault._replace(near=tuple(map("::".join, tests))))
            chosen += tests
        chosen, paths = list(dict.fromkeys(chosen)), {fault.path for fault in faults}
        self._checkout.plant(faults)
        try:
            seconds = 3 * (self._startup + sum(map(self._seconds.__getitem__, chosen))) + 2
            launch = replace(self._launch, seconds=seconds)
            observation = Observation(self._checkout.index, ("pytest",), launch)
            choice = Choice(chosen, [], None, _ALLOWANCES)
            run = observation.finish(*observation.execute(("pytest", "-q"), launch, choice))
        finally:
            for path in paths:
                self._checkout.write(path, self._texts[path])
        return replace(run, output=""), _with_failing(run, faults)

    def _survey(self, random: Random) -> None:
        snapshot, by_file = self._snapshot, defaultdict(list)
        nodes = snapshot.tests.nonzero()[0].tolist()
        every = [(snapshot.path(node), snapshot.own_name(node)) for node in nodes]
        tops = Counter(path.partition("/")[0] for path, _ in every)
        for test in every:  # Examples have suites of their own, which do not run beside it.
            if test[0].partition("/")[0] == tops.most_common(1)[0][0]:
                by_file[test[0]].append(test)
        files = random.sample(sorted(by_file), min(len(by_file), _SURVEYED_FILES))
        chosen = []
        for tests in map(by_file.__getitem__, files):
            start = random.randrange(max(len(tests) - _TESTS_OF_A_FILE, 0) + 1)
            chosen += tests[start : start + _TESTS_OF_A_FILE]
        launch = replace(self._launch, seconds=3 * _SURVEY_SECONDS)
        observation = Observation(self._checkout.index, ("pytest",), launch)
        choice = Choice(chosen, [], _SURVEY_SECONDS, _ALLOWANCES)
        found, _ = observation.execute(("pytest", "-q"), launch, choice)
        self._startup = (found.first_test or 0) - observation.run.time
        for passed in found.passed:
            self._seconds[passed.test.path, passed.test.function] += passed.seconds
        for failure in found.failures:
            self._seconds[failure.test.path, failure.test.function] = float("inf")
        # A fault in what runs during an import would stop every test.
        early = {function for part in found.outside for function in part.functions | part.imported}
        sites = observation.sites
        for passed in found.passed:
            if self._is_quick(test := (passed.test.path, passed.test.function)):
                own = {
                    function: ran for function, ran in passed.ran.items() if function not in early
                }
                for path, line in _lines(sites, own):
                    if self._is_source(path):
                        self._tests[path, line].add(test)

    def _is_quick(self, test: Function) -> bool:
        return self._seconds.get(test, float("inf")) < _SLOWEST

    def _is_source(self, path: str) -> bool:
        file = self._snapshot.file_numbers.get(path)
        return (
            file is not None and self._snapshot.roles[self._snapshot.modules[file]] == Role.SOURCE
        )

    def _choose(self, random: Random) -> list[tuple[Fault, list[Function]]]:
        """Lines that few tests reach are preferred: that is where real faults survive."""
        weights = [len(tests) ** -0.5 for *_, tests in self._statements]
        chosen: list[tuple[Fault, list[Function]]] = []
        aimed: set[Function] = set()
        reached: set[Function] = set()
        for path, statement, names, tests in random.choices(self._statements, weights, k=_TRIES):
            own = random.sample(tests, min(len(tests), _AIMED))
            node = self._snapshot.node_at(self._snapshot.file_numbers[path], statement.lineno) or 0
            function = self._snapshot.names[node]
            is_taken = any((it.path, it.function) == (path, function) for it, _ in chosen)
            if is_taken or not aimed.isdisjoint(tests) or not reached.isdisjoint(own):
                continue
            text = self._texts[path]
            mutation = mutate(text.split("\n"), statement, names, random)
            if mutation and _parsed(with_faults(text, [fault := Fault(path, function, *mutation)])):
                near = list(filter(self._is_quick, self._nearest(own[0])))[:_NEAR]
                chosen.append((fault, list(dict.fromkeys(own + near))))
                aimed.update(own)
                reached.update(tests)
            if len(chosen) == AT_ONCE:
                break
        return chosen


def _parsed(text: str) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _lines(sites: list[Site], ran: dict[int, Ran]) -> Iterator[Line]:
    for function, own in ran.items():
        yield from ((sites[function].path, lines_of(arc)[1]) for arc in own.arcs)


def _with_failing(run: Run, faults: list[Fault]) -> list[Fault]:
    failing: list[list[str]] = [[] for _ in faults]
    for failure in run.failures:
        lines = {line for stage in failure.stages for line in _lines(run.sites, stage)}
        met = [
            number
            for number, fault in enumerate(faults)
            if any((fault.path, line) in lines for line in range(fault.first, fault.last + 1))
        ]
        if len(met) == 1 and failure.test.name:
            failing[met[0]].append(failure.test.name)
    return [it._replace(failing=tuple(names)) for it, names in zip(faults, failing, strict=True)]
