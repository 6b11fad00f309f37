"""Whether a change to the code changes any answer.

    python benchmarks/answers.py --tasks tasks.jsonl --repos repos answers.json

The first run records the whole answers to some tasks. Later ones print what differs, and then
exit with 1.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import grepo
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import read_tasks


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        for key in old:
            yield from differences(old[key], new[key], f"{place} {key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True), 1):
            yield from differences(pair[0], pair[1], f"{place} {number}")
    elif old != new:
        yield f"{place}: {old!r} is now {new!r}"


@click.command(help=__doc__)
@click.argument("record", type=click.Path(path_type=Path))
@click.option("--tasks", type=click.Path(path_type=Path), required=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--every", default=8, show_default=True, help="Ask one task in so many.")
def main(record: Path, tasks: Path, repos: Path, every: int) -> None:
    answers = {}
    for task in read_tasks(tasks)[::every]:
        with grepo.Localizer(find_repo(repos, task.repo)) as localizer:
            found = localizer.localize(task.problem_statement, at=task.base_commit)
        answers[task.instance_id] = found.to_dict()
    if not record.exists():
        record.write_text(json.dumps(answers))
        print(f"Recorded {len(answers)} answers.")
        return
    recorded = json.loads(record.read_text())
    changed = [list(differences(recorded[name], answers[name], name)) for name in answers]
    for lines in filter(None, changed):
        print(*lines[:3], sep="\n")
    print(f"{changed.count([])} of {len(changed)} answers are equal.")
    raise SystemExit(any(changed))


if __name__ == "__main__":
    main()
