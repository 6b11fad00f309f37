"""What a worker does with one task. Whatever is in the folder already is not done again."""

from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_training.tasks.fixes import task_id
from grepo_training.tasks.recording.checkout import Checkout, checked_out
from grepo_training.tasks.recording.environments import Needs
from grepo_training.tasks.recording.planting import AT_ONCE, Planter
from grepo_training.tasks.recording.records import Records
from grepo_training.tasks.recording.replaying import replay
from grepo_training.tasks.recording.snippets import run_snippet
from grepo_training.tasks.task import Task


@dataclass(frozen=True, slots=True)
class Recorder:
    folder: Path
    kind: str
    needs: dict[str, Needs]
    faults: int  # To plant in each repository.
    contrast: float

    @property
    def records(self) -> Records:
        return Records(self.folder / self.kind)

    def pending(self, tasks: list[Task]) -> list[Task]:
        """Faults are planted at one commit of a repository: the newest whose tests have run."""
        tasks = [task for task in tasks if task.repo in self.needs]
        if self.kind != "planted":
            tasks = [task for task in tasks if self.kind == "snippets" or task.test_patch.strip()]
            return [task for task in tasks if not self.records.has(task.instance_id)]
        replayed = {task.instance_id for task in Records(self.folder / "fixes").tasks()}
        tasks.sort(key=lambda task: (task.instance_id in replayed, task.created_at))
        return [task for task in {it.repo: it for it in tasks}.values() if self._batches(task)]

    def __call__(self, index: Index, task: Task) -> None:
        needs = self.needs[task.repo]
        with checked_out(index.repository, task, self.records.scratch) as checkout:
            if self.kind == "planted":
                return self._plant(checkout, task, needs)
            try:
                if self.kind == "fixes":
                    self.records.add(task, replay(checkout, task, needs, self.contrast))
                else:
                    self.records.add(task, run_snippet(checkout, task, needs))
            except GrepoError as error:
                self.records.skip(task.instance_id, str(error))

    def _batches(self, task: Task) -> list[str]:
        count = -(-self.faults // AT_ONCE)
        names = (task_id(task.repo, f"planted-{number}") for number in range(count))
        return [name for name in names if not self.records.has(name)]

    def _plant(self, checkout: Checkout, task: Task, needs: Needs) -> None:
        with checkout.launching(needs, 1) as launch:
            batches = self._batches(task)
            planter = Planter(checkout, launch, Random(f"survey for {batches[0]}"))
            for name in batches:
                run, faults = planter.plant(Random(name))
                if any(fault.failing for fault in faults):
                    planted = Task(name, task.repo, task.base_commit, "", "")
                    self.records.add(replace(planted, created_at=task.created_at), run, faults)
                else:
                    self.records.skip(name, "no test noticed")
