"""Evaluation on recorded runs: what a task is given, and the spectrum baseline."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np

from grepo_indexer.index import Index
from grepo_indexer.languages.parsed import Kind
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.retrieval.executions import Coverage, Execution, Executions
from grepo_model.signals.run.contrast import lines_in
from grepo_training.tasks.recording.records import Records
from grepo_training.tasks.task import Task

GIVEN = ("both", "run", "issue", "log")


@dataclass(frozen=True, slots=True)
class FromRuns:
    records: Records
    given: str  # The issue and the run; either alone; or the run's output, as if piped in.
    model: Path | None = None

    def request(self, task: Task, plain: Request) -> Request:
        if self.given == "issue":
            return plain
        run = self.records.run(task)
        if self.given == "log":
            return replace(plain, issue=run.output)
        return replace(plain, issue=plain.issue if self.given == "both" else "", run=run)


def by_ochiai(index: Index, request: Request) -> Ranking:
    """A function counts as its most suspect line, over the same tests that the network sees."""
    assert request.run is not None
    snapshot = index.snapshot(request.at, tests=False)
    executions = Executions(request.run, snapshot)
    failed = [Execution(executions, failure).ran for failure in request.run.failures]
    failing, passing = _counts(failed), _counts(executions.passed)
    scores: dict[int, float] = {}
    for (node, line), count in failing.items():
        if snapshot.kinds[node] == Kind.FUNCTION:
            score = count / (len(failed) * (count + passing[node, line])) ** 0.5
            scores[node] = max(score, scores.get(node, 0))
    # Ties are many, and go by chance.
    nodes = sorted(scores, key=lambda it: (-scores[it], crc32(snapshot.symbol(it).encode())))
    return Ranking(snapshot, np.array(nodes, np.int64), np.array([scores[it] for it in nodes]))


def _counts(tests: list[Coverage]) -> Counter[tuple[int, int]]:
    """Line 0 stands for the function itself."""
    return Counter(
        (node, line) for test in tests for node, ran in test.items() for line in {0, *lines_in(ran)}
    )
