"""One network trained and tested, in a process of its own. Its rankings are kept."""

import hashlib
import json
import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from grepo_indexer.errors import GrepoError
from grepo_indexer.storage.files import replace_file
from grepo_training.fitting.prepared import Prepared
from grepo_training.fitting.source_digest import source_digest
from grepo_training.recipe import Recipe
from grepo_training.workers.processes import interrupts_ignored

DEPTH = 200  # Of a ranking. Appendix N compares this many candidates.
_SOURCE = ("grepo_training.fitting", "grepo_training.networks")  # What weights depend on.
Rankings = dict[str, list[str]]  # By instance id.


@dataclass(frozen=True, slots=True)
class Run:
    data: Prepared
    recipe: Recipe
    runs: Path
    device: str
    warn: Callable[[str], None]  # It is pickled.

    @property
    def folder(self) -> Path:
        """Named by all that the weights depend on, so that experiments share their runs."""
        recipe, tasks = self.recipe, self.data.part("train").summary()
        origin = [asdict(recipe), recipe.layout, tasks, source_digest(*_SOURCE)]
        kind = self.recipe.retriever if self.data.pools else self.recipe.architecture
        return self.runs / f"{kind}-{digest(origin)}"

    def rankings(self) -> Rankings:
        """Of the test part."""
        path = self.folder / f"{self.data.part('test').summary()['digest']}.json"
        if not (rankings := read_rankings(path)):
            write_rankings(path, rankings := self._test())
        return rankings

    def _test(self) -> Rankings:
        from grepo_training.fitting.fit import fit, predict, validate
        from grepo_training.fitting.team import lone_team

        learner = fit(
            self.data, self.recipe, self.folder, team=lone_team(self.device), warn=self.warn
        )
        if (held_out := self.data.part("validation")).entries:
            figures = validate(learner, held_out, self.warn)
            replace_file(self.folder / "validation.json", json.dumps(figures).encode())
        tested = self.data.part("test").entries
        return {entry.instance_id: predict(learner, self.data, entry)[:DEPTH] for entry in tested}


def read_rankings(path: Path) -> Rankings:
    """Empty if none were kept."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}


def write_rankings(path: Path, rankings: Rankings) -> None:
    replace_file(path, json.dumps(rankings).encode())


def run_each(runs: Sequence[Run], jobs: int) -> Iterator[Rankings]:
    if jobs == 1:
        yield from map(Run.rankings, runs)
        return
    context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
    with ProcessPoolExecutor(jobs, context) as processes:
        try:
            with interrupts_ignored():
                results = processes.map(Run.rankings, runs)
            yield from results
        except BrokenProcessPool:
            raise GrepoError(
                "a training process died, perhaps for lack of memory: run the command again, "
                "with a lower --jobs"
            ) from None
        finally:  # After Ctrl-C, the pool would wait for whole runs.
            for process in set(multiprocessing.active_children()).difference(others):
                process.kill()


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
