"""A run, placed in a snapshot: what each test did in each node."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.places import nodes_of, place_of
from grepo_indexer.runs.commands.run import Failure, Ran, Run, Site, Stage, add_ran
from grepo_indexer.runs.traces.opening import Traces

_RAREST, _TESTS_OF_EACH, _MOST_TRACED = 12, 8, 40

Coverage = dict[int, Ran]  # By node.


def reproductions(run: Run, snapshot: Snapshot) -> list[str]:
    """A new script is no suspect if it only drives the project, and made no mistake itself."""
    ran = {run.sites[it].path for failure in run.failures for it in failure.functions}
    slips = (it.stacks[-1] for it in run.failures if it.stacks and it.error != "AssertionError")
    raised = {frame.path for stack in slips for frame in stack[-1:] if frame.name != "<module>"}
    drives = any(path in snapshot.file_numbers for path in ran.difference(run.scripts))
    return [path for path in run.scripts if drives and path not in raised]


class Executions:
    """What is nested in a function belongs to it. A file that has changed since keeps no lines."""

    def __init__(self, run: Run, snapshot: Snapshot, traces: Traces | None = None) -> None:
        self.run, self.snapshot, self._traces = run, snapshot, traces
        blobs = snapshot.listing.blobs
        self.changed = {path for path, blob in run.blobs.items() if blobs.get(path) != blob}
        self._reproductions = reproductions(run, snapshot)
        self._nodes: dict[int, int | None] = {}

    def node(self, function: int) -> int | None:
        if function not in self._nodes:
            self._nodes[function] = self._find(self.run.sites[function]) if function >= 0 else None
        return self._nodes[function]

    def nodes(self, functions: Iterable[int]) -> list[int]:
        return [node for node in dict.fromkeys(map(self.node, functions)) if node is not None]

    def coverage(self, ran: Mapping[int, Ran]) -> Coverage:
        whole: Coverage = {}
        for function, own in ran.items():
            if (node := self.node(function)) is not None:
                is_changed = self.run.sites[function].path in self.changed
                add_ran(whole, {node: own._replace(arcs=frozenset()) if is_changed else own})
        return whole

    @cached_property
    def passed(self) -> list[Coverage]:
        return [self.coverage(test.ran) for test in self.run.passed]

    def traced_like(self, ran: Iterable[int]) -> list[Coverage]:
        """Tests of earlier traces that passed, and ran the rarest of these functions."""
        if (traces := self._traces) is None:
            return []
        places = [place_of(self.snapshot, node) for node in sorted(ran)]
        counts = sorted(pair for pair in zip(traces.runs(places), places, strict=True) if pair[0])
        ours = (*(it.test for it in self.run.failures), *(it.test for it in self.run.passed))
        known, failing = {(test.path, test.function) for test in ours}, set(traces.failing())
        tests = [
            test
            for _, place in counts[:_RAREST]
            for test in traces.tests_of(place, _TESTS_OF_EACH)
            if test not in failing and (test.path, test.name.rpartition(".")[2]) not in known
        ]
        covered = (
            traces.coverage(test) or () for test in list(dict.fromkeys(tests))[:_MOST_TRACED]
        )
        return [dict.fromkeys(nodes_of(self.snapshot, places), Ran()) for places in covered]

    def _find(self, site: Site) -> int | None:
        snapshot = self.snapshot
        file = snapshot.file_numbers.get(site.path)
        if file is None or site.path in self._reproductions:
            return None
        if site.name == "<module>":
            return int(snapshot.modules[file])
        if site.path not in self.changed:
            return snapshot.node_at(file, site.line)
        named = (it for it in snapshot.named.get(site.name, ()) if snapshot.file_of[it] == file)
        return min(named, key=lambda it: abs(snapshot.span(it)[0] - site.line), default=None)


@dataclass(frozen=True)
class Execution:
    """One failure, by node."""

    executions: Executions
    failure: Failure

    @cached_property
    def stages(self) -> list[Coverage]:
        return list(map(self.executions.coverage, self.failure.stages))

    @cached_property
    def ran(self) -> Coverage:
        return self.during(*Stage)

    @cached_property
    def late(self) -> Coverage:
        """In the statements that led to the failure."""
        return self.during(Stage.FEEDING, Stage.FAILING)

    def during(self, *stages: Stage) -> Coverage:
        whole: Coverage = {}
        for stage in stages:
            add_ran(whole, self.stages[stage])
        return whole

    @cached_property
    def passed(self) -> list[Coverage]:
        return self.executions.passed + self.executions.traced_like(self.ran)

    @cached_property
    def marks(self) -> dict[str, dict[int, int]]:
        """By name: nodes in order, each with a line, or 0."""
        marks: dict[str, dict[int, int]] = {}
        for name, marked in self.failure.marks.items():
            for function, line in marked.items():
                if (node := self.executions.node(function)) is not None:
                    marks.setdefault(name, {}).setdefault(
                        node, line if self._has_lines(node) else 0
                    )
        return marks

    @cached_property
    def stacks(self) -> list[dict[int, int]]:
        """Each one's nodes from the innermost outwards, with their lines. Causes come first."""
        stacks = []
        for frames in self.failure.stacks:
            stack: dict[int, int] = {}
            for frame in reversed(frames):
                if (node := self.executions.node(frame.function)) is not None:
                    stack.setdefault(node, frame.line if self._has_lines(node) else 0)
            stacks.append(stack)
        return stacks

    @cached_property
    def suspects(self) -> set[int]:
        return set(self.ran).union(*self.stacks)

    def links(self, name: str) -> set[tuple[int, int]]:
        node = self.executions.node
        ends = ((node(one), node(to)) for one, to in self.failure.links.get(name, ()))
        return {(one, to) for one, to in ends if one is not None and to is not None and one != to}

    def _has_lines(self, node: int) -> bool:
        return self.executions.snapshot.path(node) not in self.executions.changed
