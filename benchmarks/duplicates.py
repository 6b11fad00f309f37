"""Whether the groups of `grepo triage` mean anything.

    python benchmarks/duplicates.py --tasks tasks.jsonl --repos repos pallets/flask psf/requests

Each repository's tasks are one backlog, searched at the base commit of the middle one. Tasks have
no duplicates among them, so a pair counts as right if its two fixes share a function.
`second_reports.jsonl` has a model-written second report of some faults, to count those found.
"""

import json
from collections import defaultdict
from contextlib import closing
from itertools import combinations
from pathlib import Path

import click

from grepo.triage.answering import BatchEngine, Triage
from grepo.triage.backlog.fields import title_of
from grepo.triage.backlog.rows import Backlog, Issue
from grepo.triage.findings import Finding, Findings
from grepo_model.request import Request
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import Task, read_tasks

_SECOND_REPORTS = Path(__file__).with_name("second_reports.jsonl")


def triaged(repository: Path, commit: str, texts: list[tuple[str, str]]) -> Findings:
    backlog = Backlog("tasks", [Issue(id, id, title_of(text), text) for id, text in texts])
    with closing(BatchEngine(repository)) as engine:
        work = Triage(engine, backlog, Request("each issue", at=commit))
        for _ in work.outcomes():
            pass
    return work.findings


def judge(repository: Path, tasks: list[Task], verdicts: dict[str, list[bool]]) -> None:
    edited = {task.instance_id: set(task.edited_functions or ()) for task in tasks}

    def fix(finding: Finding) -> set[str]:
        return edited[str(finding.issue.id)]

    commit = tasks[len(tasks) // 2].base_commit
    texts = [(task.instance_id, task.problem_statement) for task in tasks]
    findings = triaged(repository, commit, texts)
    pairs = {
        "Any two issues": list(combinations(findings.answered, 2)),
        "Two of a hot spot": [p for group in findings.hot_spots() for p in combinations(group, 2)],
        "Likely duplicates": [(it, it.original) for it in findings.answered if it.original],
    }
    for name, found in pairs.items():
        verdicts[f"{name}: their fixes share a function"] += [
            bool(fix(a) & fix(b)) for a, b in found
        ]
    for name, group in ("Sure", findings.sure), ("Unsure", findings.unsure):
        verdicts[f"{name} issues: the fix edits the first suspect"] += [
            any(f"{best.path}::{best.name}" in fix(it) for best in it.suspects[:1]) for it in group
        ]
    reports = map(json.loads, _SECOND_REPORTS.read_text("utf-8").splitlines())
    if seconds := [
        (it["instance_id"], it["text"]) for it in reports if it["instance_id"] in edited
    ]:
        verdicts["Second reports: joined to the first"] += [
            it.original is not None and it.original.issue.id == it.issue.id
            for it in triaged(repository, commit, texts + seconds).answered[-len(seconds) :]
        ]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, required=True)
@click.option("--tasks", type=click.Path(path_type=Path), required=True, multiple=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
def main(names: tuple[str, ...], tasks: tuple[Path, ...], repos: Path) -> None:
    every = sorted(
        (task for path in tasks for task in read_tasks(path)), key=lambda t: t.created_at
    )
    verdicts: dict[str, list[bool]] = defaultdict(list)
    for name in names:
        judge(find_repo(repos, name), [task for task in every if task.repo == name], verdicts)
    print("| What | Of | Share |\n| --- | --- | --- |")
    for what, found in verdicts.items():
        print(f"| {what} | {len(found):,} | {sum(found) / max(len(found), 1):.1%} |")


if __name__ == "__main__":
    main()
