"""One network trained and tested, in a process of its own. Its rankings are kept."""

import hashlib
import json
import multiprocessing
from collections.abc import Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from grepo_indexer.errors import GrepoError
from grepo_training.files import files_digest, replacing
from grepo_training.fitting.prepared import Prepared
from grepo_training.recipe import Recipe
from grepo_training.workers.executor import interrupts_ignored

DEPTH = 200  # Of a ranking. Appendix N compares this many candidates.
Rankings = dict[str, list[str]]  # By instance id.


@dataclass(frozen=True, slots=True)
class Run:
    data: Prepared
    recipe: Recipe
    runs: Path
    device: str

    @property
    def folder(self) -> Path:
        """Named by all that the weights depend on, so that experiments share their runs."""
        recipe, tasks = self.recipe, self.data.part("train").summary()
        origin = [asdict(recipe), recipe.layout, tasks, _code_digest()]
        kind = self.recipe.retriever if self.data.pools else self.recipe.architecture
        return self.runs / f"{kind}-{digest(origin)}"

    def rankings(self) -> Rankings:
        """Of the test part."""
        path = self.folder / f"{self.data.part('test').summary()['digest']}.json"
        if not (rankings := read_rankings(path)):
            write_rankings(path, rankings := self._test())
        return rankings

    def _test(self) -> Rankings:
        from grepo_training.cli.console import note
        from grepo_training.fitting.fit import fit, predict, validate
        from grepo_training.fitting.team import lone_team

        learner = fit(self.data, self.recipe, self.folder, team=lone_team(self.device), warn=note)
        if (held_out := self.data.part("validation")).entries:
            with replacing(self.folder / "validation.json") as file:
                file.write(json.dumps(validate(learner, held_out, note)).encode())
        tested = self.data.part("test").entries
        return {entry.instance_id: predict(learner, self.data, entry)[:DEPTH] for entry in tested}


def read_rankings(path: Path) -> Rankings:
    """Empty if none were kept."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        return {}


def write_rankings(path: Path, rankings: Rankings) -> None:
    with replacing(path) as file:
        file.write(json.dumps(rankings).encode())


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


@cache
def _code_digest() -> str:
    package = Path(__file__).parents[1]
    paths = [package / "fit.py", package / "learners.py", *sorted(package.glob("networks/*.py"))]
    return files_digest(paths)
