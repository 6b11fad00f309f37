"""What the experiments share: the tasks, their prepared inputs and the trained runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress
from grepo_indexer.workers import cores
from grepo_model.ranking.network import BUNDLED_MODEL
from grepo_training.evaluation.evaluate import Setup, evaluate
from grepo_training.experiments.runs import (
    Rankings,
    Run,
    digest,
    read_rankings,
    run_each,
    write_rankings,
)
from grepo_training.fitting.prepared import Prepared, prepare
from grepo_training.recipe import Recipe
from grepo_training.tasks.labels import may_have_labels
from grepo_training.tasks.splits import split_tasks
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure


@dataclass
class Workbench:
    """Each step is done when it is first needed, and kept in `folder`."""

    tasks: Sequence[Task]
    split: str
    test_repos: str | None
    recipe: Recipe
    seeds: int
    workers: Workers
    device: str  # `cpu` or `cuda`.
    folder: Path
    progress: Progress
    warn: Callable[[str], None]
    failures: dict[Task, Failure] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.recipe.features != "paper":
            raise InputError('these experiments need a recipe with features = "paper"')
        parts = self.parts = split_tasks(self.tasks, self.split, self.test_repos)
        for part in ("train", "test"):
            if part not in parts.values():
                raise InputError(f"this split has no {part} tasks: add some, or set --test-repos")
        # Sorted, so that the order of the task file cannot move an interval.
        self.tested = sorted(
            (task for task, part in parts.items() if part == "test"),
            key=lambda task: (task.repo, task.created_at, task.instance_id),
        )

    @cached_property
    def pools(self) -> Prepared:
        return self._prepare("pools", None)

    @cached_property
    def graphs(self) -> Prepared:
        """Routed by the recipe's retriever, trained with its first seed."""
        from grepo_training.fitting.export import export

        run = self.run(self.pools, self.recipe)
        if not (retriever := run.folder / "retriever.onnx").exists():
            self.progress("Training the retriever", 0, 1)
            run.rankings()
            export(run.folder, retriever)
            self.progress("Training the retriever", 1, 1)
        return self._prepare("graphs", retriever)

    @cached_property
    def labels(self) -> dict[Task, list[str] | None]:
        """Of the test tasks that count. One that could not be prepared has None, and is a miss."""
        entries = {entry.instance_id: entry for entry in self.pools.part("test").entries}
        found = {
            task: self.pools.names(entry)[1] if (entry := entries.get(task.instance_id)) else None
            for task in self.tested
            if may_have_labels(task, self.recipe.protocol)
        }
        return {task: labels for task, labels in found.items() if labels != []}

    def run(self, data: Prepared, recipe: Recipe) -> Run:
        return Run(data, recipe, self.folder / "runs", self.device, self.warn)

    def seeded(self, data: Prepared, recipe: Recipe) -> list[Run]:
        seeds = range(recipe.seed, recipe.seed + self.seeds)
        return [self.run(data, replace(recipe, seed=seed)) for seed in seeds]

    def trained(self, methods: Mapping[str, Sequence[Run]]) -> dict[str, list[Rankings]]:
        """The rankings of each method's runs."""
        runs = {run.folder: run for group in methods.values() for run in group}
        jobs = min(self.workers.jobs or (cores() if self.device == "cpu" else 1), len(runs))
        rankings = {}
        self.progress("Training", 0, len(runs))
        for folder, found in zip(runs, run_each(list(runs.values()), jobs), strict=True):
            rankings[folder] = found
            self.progress("Training", len(rankings), len(runs))
        return {name: [rankings[run.folder] for run in group] for name, group in methods.items()}

    def evaluated(self, method: str) -> Rankings:
        """By one of `grepo-eval`'s methods. A task that failed is tried again the next time."""
        origin = digest([self.pools.part("test").summary(), BUNDLED_MODEL.read_bytes().hex()])
        rankings = read_rankings(path := self.folder / "runs" / f"{method}-{origin}.json")
        todo = [task for task in self.labels if task.instance_id not in rankings]
        setup = Setup(method, protocol=self.recipe.protocol)
        for task, outcome in evaluate(todo, self.workers, setup, self.progress).items():
            if outcome.failure:
                self.failures[task] = Failure(outcome.failure)
            else:
                rankings[task.instance_id] = list(outcome.functions)
        write_rankings(path, rankings)
        return rankings

    def _prepare(self, name: str, retriever: Path | None) -> Prepared:
        prepared, failures = prepare(
            self.tasks,
            self.workers,
            self.folder / name,
            self.recipe,
            split=self.split,
            test_repos=self.test_repos,
            pools=retriever is None,
            retriever=retriever,
            progress=self.progress,
        )
        self.failures |= failures
        if not prepared.part("train").entries or not prepared.part("test").entries:
            task, failure = next(iter(failures.items()))
            raise InputError(
                f"too few tasks could be prepared. {task.instance_id}: {failure.reason}"
            )
        return prepared
