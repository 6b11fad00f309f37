"""Tasks from the merged pull requests of repositories on GitHub (the paper's section 4.2)."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic

from grepo_indexer.errors import InputError
from grepo_training.tasks.fixes import fingerprint
from grepo_training.tasks.github.api import GitHub, GoneError, ServerError
from grepo_training.tasks.github.journal import Journal
from grepo_training.tasks.github.pulls import task_of_pull
from grepo_training.tasks.sets import repo_key
from grepo_training.tasks.task import Task, check_repo_name

_SECONDS_BETWEEN_NOTES = 30


@dataclass(slots=True)
class Collected:
    tasks: list[Task] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)  # Pull requests, by reason.
    failures: int = 0  # Repositories and pull requests that another run should try again.


def collect(
    repos: Sequence[str], state: Path, limit: int | None, note: Callable[[str], None]
) -> Collected:
    """Everything in `state`, once `repos` have been added to it."""
    collected = Collected()
    with closing(GitHub(note)) as github:
        journal = Journal(state, github.host)
        for repo in repos:
            if repo_key(repo) in journal.listed:
                continue
            try:
                collected.failures += _collect_repository(github, journal, repo, limit, note)
            except GoneError as error:
                note(f"{repo}: {error}: check its name, and that the token may read it")
                collected.failures += 1
            except InputError as error:
                note(f"{repo}: {error}")
                collected.failures += 1
    if journal.listed:
        journal.finish_run()
    for _, outcomes in sorted(journal.outcomes.items()):
        _add(collected, outcomes)
    return collected


def _collect_repository(
    github: GitHub, journal: Journal, repo: str, limit: int | None, note: Callable[[str], None]
) -> int:
    """Returns how many pull requests failed."""
    present_name = check_repo_name(github.get(f"repos/{repo}")["full_name"])
    done = journal.outcomes[repo_key(repo)]
    fixes = {fingerprint(task) for task in done.values() if isinstance(task, Task)}
    failures, noted = 0, monotonic()
    # Unlike the closed ones, this list only grows: as pages shift they repeat, and never skip.
    pulls = github.items(f"repos/{present_name}/pulls", state="all", direction="desc")
    for pull in pulls:
        if limit is not None and len(fixes) >= limit:
            return failures
        if not pull["merged_at"] or pull["number"] in done:
            continue
        try:
            outcome = task_of_pull(github, repo, present_name, pull)
        except ServerError as error:
            github.get(f"repos/{present_name}")  # If this fails too, GitHub is down: stop.
            note(f"{repo}#{pull['number']}: {error}")
            failures += 1
            continue
        journal.add(repo, pull["number"], outcome)
        if isinstance(outcome, Task):
            fixes.add(fingerprint(outcome))
        if monotonic() - noted >= _SECONDS_BETWEEN_NOTES:
            noted = monotonic()
            note(f"{repo}: {len(fixes)} tasks, down to #{pull['number']}")
    if not failures:
        journal.finish_repository(repo)
    return failures


def _add(collected: Collected, outcomes: Mapping[int, Task | str]) -> None:
    seen = set()
    for _, outcome in sorted(outcomes.items()):
        if isinstance(outcome, str):
            collected.skipped[outcome] += 1
        elif (key := fingerprint(outcome)) in seen:
            collected.skipped["repeats an earlier fix"] += 1
        else:
            seen.add(key)
            collected.tasks.append(outcome)
