"""Tune on the older fixes, check on the newest, and install what is better."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.progress import Progress
from grepo_indexer.storage.files import replace_file
from grepo_model.ranking.models.adapted import NewerFormatError, adapted_folder, read_adapted
from grepo_training.evaluation.evaluate import Outcome, Setup, evaluate
from grepo_training.evaluation.metrics import estimate, score
from grepo_training.extras import require_training
from grepo_training.fitting.adapting.fixes import Fixes
from grepo_training.fitting.adapting.storage import check_writable, install, workspace
from grepo_training.fitting.adapting.verdict import Check, Scores, compare
from grepo_training.tasks.local import as_clones
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers

FORMAT = 1  # Of `--json`. Raise it when a field goes, or changes its meaning.


@dataclass(frozen=True, slots=True)
class Adaptation:
    format: int
    commit: str
    older: int
    newest: int
    mined: int  # Of the newest: those whose text is a commit message.
    check: Check
    installed: bool
    model: str | None  # The adapted model that the repository now has, new or not.
    out: str | None


def adapt(
    repository: Repository,
    commit: str,
    fixes: Fixes,
    out: Path | None,
    jobs: int | None,
    progress: Progress,
    note: Callable[[str], None],
) -> Adaptation:
    """With `out`, the tuned model goes there whatever its worth, and nothing is installed."""
    check_writable(out.parent if out else adapted_folder(repository))
    current = None if out else _installed(repository)
    require_training()
    with (
        workspace(repository) as folder,
        as_clones(repository, fixes.older + fixes.newest) as repos,
    ):
        workers = Workers(repos, jobs)
        note(f"Tuning on {len(fixes.older)} fixes, then checking on {len(fixes.newest)} newer ones")
        from grepo_training.fitting.adapting.tuning import tune

        model = tune(fixes.older, workers, folder, progress, note)
        check = _check(model, current, fixes, workers, progress, note)
        is_kept = check.verdict == "better" and not out
        if is_kept:
            current = install(repository, model, commit)
        if out:
            replace_file(out, model.read_bytes())
    return Adaptation(
        format=FORMAT,
        commit=commit,
        older=len(fixes.older),
        newest=len(fixes.newest),
        mined=sum(task.mined for task in fixes.newest),
        check=check,
        installed=is_kept,
        model=str(current) if current else None,
        out=str(out) if out else None,
    )


def _installed(repository: Repository) -> Path | None:
    """One that cannot be used is there to be replaced."""
    try:
        adapted = read_adapted(repository)
    except NewerFormatError:
        raise
    except InputError:
        return None
    return adapted.path if adapted else None


def _check(
    model: Path,
    current: Path | None,
    fixes: Fixes,
    workers: Workers,
    progress: Progress,
    note: Callable[[str], None],
) -> Check:
    """Through the exported file and the pipeline that will serve it."""

    def run(name: str, path: Path | None) -> dict[Task, Outcome]:
        stage = f"Checking the {name} model"
        return evaluate(
            fixes.newest, workers, Setup(model=path), lambda _, *steps: progress(stage, *steps)
        )

    def scores(outcomes: dict[Task, Outcome]) -> Scores:
        return [score(outcomes[task].functions, known) for task, known in labels.items()]

    bundled = run("bundled", None)
    # A task that the bundled model failed to run would be a win for nothing.
    labels = {
        task: each.labels for task, each in bundled.items() if each.labels and not each.failure
    }
    if failed := [
        f"{t.instance_id}: {each.failure}" for t, each in bundled.items() if each.failure
    ]:
        note(f"Newest fixes left out: {len(failed)}, such as {failed[0]}")
    if not labels:
        raise InputError("none of the newest fixes edits a function: choose others with --at")
    check = compare(scores(run("tuned", model)), scores(bundled))
    if check.verdict != "better" or current is None:
        return check
    installed = estimate(scores(run("installed", current)))
    is_behind = check.tuned["mrr"].value < installed["mrr"].value
    return replace(
        check, installed=installed, verdict="behind_installed" if is_behind else "better"
    )
