"""Which fixes a model learns from, and which newer ones decide whether it is kept."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from grepo_indexer.git.repository import Repository
from grepo_training.tasks.fixes import fingerprint
from grepo_training.tasks.local import base_commits
from grepo_training.tasks.task import Task

FEWEST_FIXES = 60
_FEWEST_HELD_OUT = 20
_HELD_OUT_SHARE = 0.25


@dataclass(frozen=True, slots=True)
class Fixes:
    older: list[Task]  # To learn from.
    newest: list[Task]  # To check on.

    @classmethod
    def split(cls, oldest_first: Sequence[Task]) -> "Fixes":
        held_out = max(_FEWEST_HELD_OUT, round(len(oldest_first) * _HELD_OUT_SHARE))
        return cls(list(oldest_first[:-held_out]), list(oldest_first[-held_out:]))


def in_history(repository: Repository, commit: str, tasks: Sequence[Task]) -> list[Task]:
    """The tasks whose base is before `commit`, in the order of history, and each fix once.

    Their dates would not do: an old issue may have a new base, whose history holds newer fixes.
    """
    newest_first = repository.git("rev-list", "--date-order", commit, "--").decode().split()
    ages = {ancestor: age for age, ancestor in enumerate(newest_first) if age}
    bases = {task: base for task, base in base_commits(repository, tasks).items() if base in ages}
    firsts: dict[bytes, Task] = {}
    for task in sorted(bases, key=lambda task: (-ages[bases[task]], task.created_at)):
        # A backport, or the same fix under its issue and under its commit message.
        firsts.setdefault(fingerprint(replace(task, problem_statement="", test_patch="")), task)
    return list(firsts.values())
