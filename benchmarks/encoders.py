"""Accuracy, anchor recall, embedding time and query time with no encoder, and with each one named.

    python benchmarks/encoders.py --tasks TASKS --repos repos Xenova/all-MiniLM-L6-v2 ./e5-small-v2

Embeddings are kept beside each index, so only the first run is long, and only it says how fast they
are made. Times are CPU seconds. A query's is for a snapshot that is loaded, as a server has it.
"""

import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import click

from grepo_indexer.index import Index
from grepo_indexer.progress import EMBEDDING_STAGE
from grepo_model.extras.own_models import OwnModels
from grepo_model.pipeline import Pipeline
from grepo_model.settings.sources import settings_from
from grepo_training.evaluation.evaluate import DEPTH
from grepo_training.evaluation.metrics import difference, estimate, score
from grepo_training.tasks.labels import derive_labels, request_for
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.sets import tasks_in
from grepo_training.tasks.task import Task, read_tasks

_NONE = "none"
_TIMED_EVERY = 5  # A timed task is ranked once more beforehand, to load its snapshot.


@dataclass
class Tally:
    scores: list[dict[str, float]] = field(default_factory=list)
    query_seconds: list[float] = field(default_factory=list)
    embedded: int = 0
    embedding_seconds: float = 0.0
    _started: float = 0.0

    def progress(self, stage: str, done: int, total: int) -> None:
        if stage == EMBEDDING_STAGE and total:
            if done == 0:
                self._started = time.process_time()
            elif done == total:
                self.embedded += total
                self.embedding_seconds += time.process_time() - self._started


def measure(
    index: Index, tasks: Sequence[Task], tallies: dict[str, Tally], model: Path | None
) -> None:
    owns = {name: OwnModels(index, settings_from({"encoder": name})) for name in tallies}
    pipeline = Pipeline(index, model, traces=False)
    for number, task in enumerate(tasks):
        request, is_timed = request_for(task, "headline"), number % _TIMED_EVERY == 0
        snapshot = pipeline.read(request)[0].snapshot
        if not (labels := derive_labels(index, snapshot, task)):
            continue
        for name, tally in tallies.items():
            pipeline.own = owns[name]
            pipeline.own.prepare(snapshot, tally.progress)
            if is_timed and (name == _NONE or not tally.query_seconds):
                pipeline.rank(request)
            start = time.process_time()
            ranking = pipeline.rank(request)
            if is_timed:
                tally.query_seconds.append(time.process_time() - start)
            ranked = [snapshot.symbol(node) for node in ranking.nodes.tolist()]
            recall = len(set(labels).intersection(ranked)) / len(labels)
            tally.scores.append(score(ranked[:DEPTH], labels) | {"anchor_recall": recall})


def report(tallies: dict[str, Tally]) -> Iterator[str]:
    for name, tally in tallies.items():
        query = statistics.median(tally.query_seconds)
        yield f"{name}: {len(tally.scores)} tasks, median query {query:.3f} s"
        if tally.embedded:
            yield f"  embedded {tally.embedded:,} functions in {tally.embedding_seconds:.0f} s"
        gains = difference(tally.scores, tallies[_NONE].scores)
        for metric, mean in estimate(tally.scores).items():
            gain = gains[metric]
            interval = f"{gain.value:+.1%} ({gain.low:+.1%} to {gain.high:+.1%})"
            yield f"  {metric:<16} {mean.value:6.1%}  {interval if name != _NONE else ''}".rstrip()


@click.command(help=__doc__)
@click.option("--tasks", "tasks_file", required=True, type=click.Path(path_type=Path))
@click.option("--repos", required=True, type=click.Path(path_type=Path))
@click.option("--only", help="These repositories, with commas between them.")
@click.option("--model", type=click.Path(path_type=Path))
@click.argument("encoders", nargs=-1)
def main(
    tasks_file: Path, repos: Path, only: str | None, model: Path | None, encoders: tuple[str, ...]
) -> None:
    tasks = read_tasks(tasks_file)
    by_repo = defaultdict(list)
    for task in sorted(tasks_in(tasks, only) if only else tasks, key=lambda it: it.created_at):
        by_repo[task.repo].append(task)
    tallies = {name: Tally() for name in (_NONE, *encoders)}
    for repo, own_tasks in by_repo.items():
        with closing(Index(find_repo(repos, repo), jobs=1)) as index:
            measure(index, own_tasks, tallies, model)
    print(*report(tallies), sep="\n")


if __name__ == "__main__":
    main()
