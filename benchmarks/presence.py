"""Fits the chance that the fix is in what was searched, and says how often its note is right.

    python benchmarks/presence.py collect --tasks TASKS --repos repos train.jsonl
    python benchmarks/presence.py fit train.jsonl
    python benchmarks/presence.py report validation.jsonl

At each task's base commit, its own issue is asked, and those of other repositories in its language:
whole, and by their titles. The same are asked of a tiny project, which has only the files that the
fix edits. And its own is asked under folders that hold an edited file, and folders that hold none.

`questions.jsonl` has model-written questions that need no fix. The first half is for fitting.
"""

import math
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import click
import numpy as np

from cases import Case, add_cases, read_cases, uncollected
from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_indexer.languages import language_for
from grepo_model.answer.presence.chances import PROBABLY, RATES, WEIGHTS, chance
from grepo_model.answer.presence.columns import belonging, narrowing
from grepo_model.answer.presence.wording import wording
from grepo_model.issue.reader import read_issue
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request
from grepo_model.signals.base import Context
from grepo_model.signals.evidence import Evidence, weigh
from grepo_training.tasks.labels import source_patches
from grepo_training.tasks.task import Task, read_tasks
from regression import logistic_regression

_FOLDERS = 4  # Of each task, so many right ones and up to twice as many wrong ones.
_FEW_FUNCTIONS = 10
# How much a case counts, by whether it is of a tiny project, and its form.
_COUNTS = {
    (False, "issue"): 1.0,
    (False, "title"): 0.4,
    (True, "issue"): 0.5,
    (True, "title"): 0.25,
}


def evidence_of(pipeline: Pipeline, text: str, at: str | None) -> Evidence:
    search = pipeline.search(Request(text, at=at))
    return weigh(Context.of(search.corpus, search.query, search.history, None, search.eligible))


def asked_of(pipeline: Pipeline, tasks: Sequence[Task], at: str | None) -> Iterator[Case]:
    """The first task is the code's own. Without `at`, the code is the tiny project."""
    for number, task in enumerate(tasks):
        title = task.problem_statement.strip().partition("\n")[0]
        texts = {"title": title} | ({} if task.title_only else {"issue": task.problem_statement})
        for form, text in texts.items():
            evidence = evidence_of(pipeline, text, at)
            known = {"form": form, "tiny": at is None, "asked": task.instance_id}
            columns = belonging(evidence) | wording(evidence.query.issue)
            yield known | {"model": "project", "right": not number, "columns": columns}
        if at and not number:
            yield from (known | case for case in narrowed(evidence, task))


def narrowed(evidence: Evidence, task: Task) -> Iterator[Case]:
    """A wrong folder is a plausible guess half of the time: one of a leading function."""
    snapshot, dice = evidence.corpus.snapshot, random.Random(task.instance_id)
    functions, edited = evidence.corpus.function_nodes, list(source_patches(task))
    leaders = functions[np.argsort(-evidence.prior[functions])[:200]]
    paths = dice.choices(edited, k=_FOLDERS)
    paths += [snapshot.path(dice.choice(it)) for it in (functions, leaders) * _FOLDERS]
    for number, path in enumerate(paths):
        under = f"{dice.choice([path, *PurePosixPath(path).parents[:-1]])}/"
        inside = np.array([f"{it}/".startswith(under) for it in snapshot.paths])[snapshot.file_of]
        is_right = any(f"{it}/".startswith(under) for it in edited)
        sides = inside & evidence.corpus.functions, ~inside & evidence.corpus.functions
        if is_right == (number < _FOLDERS) and all(map(np.any, sides)):
            columns = narrowing(evidence.prior, *sides)
            yield {"model": "folder", "right": is_right, "columns": columns}


def cases_of(index: Index, task: Task, others: Sequence[Task], scratch: Path) -> Iterator[Case]:
    yield from asked_of(
        Pipeline(index, shallow=True, tests=False), [task, *others], task.base_commit
    )
    shutil.rmtree(scratch, ignore_errors=True)
    for path in source_patches(task):
        (scratch / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / path).write_bytes(index.repository.git("show", f"{task.base_commit}:{path}"))
    with closing(Index(scratch, jobs=1)) as tiny:
        if len(tiny.snapshot(None, tests=False)):
            yield from asked_of(Pipeline(tiny, shallow=True, tests=False), [task, others[0]], None)


def questions(half: int) -> list[Case]:
    texts = [row["text"] for row in read_cases([Path(__file__).with_name("questions.jsonl")])]
    middle = len(texts) // 2
    return [
        {"right": False, "tiny": False, "form": "issue", "columns": wording(read_issue(text))}
        for text in texts[half * middle :][:middle]
    ]


def counts_of(cases: Sequence[Case], rate: float) -> list[float]:
    """So that the wrong ones of each kind are that share of it."""
    sizes = Counter((case["tiny"], case["form"], case["right"]) for case in cases)
    counts = []
    for case in cases:
        kind = case["tiny"], case["form"]
        balance = rate / (1 - rate) * sizes[*kind, True] / max(sizes[*kind, False], 1)
        counts.append(_COUNTS[kind] * (1 if case["right"] else balance))
    return counts


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Adds the cases of the repositories that are there to a file.")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--tasks", type=click.Path(path_type=Path), required=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--most", default=6, show_default=True, help="Tasks of each repository.")
def collect(out: Path, tasks: Path, repos: Path, most: int) -> None:
    edited = ((task, list(source_patches(task))) for task in read_tasks(tasks))
    languages = {task: language_for(paths[0]).name for task, paths in edited if paths}
    for name, path, own in uncollected(out, languages, repos):
        dice, found = random.Random(name), []
        foreign = [it for it in languages if it.repo != name and not it.title_only]
        with closing(Index(path, jobs=1)) as index, TemporaryDirectory() as scratch:
            for task in sorted(dice.sample(own, min(most, len(own))), key=lambda it: it.created_at):
                alike = [it for it in foreign if languages[it] == languages[task]] or foreign
                try:
                    cases = cases_of(index, task, dice.choices(alike, k=2), Path(scratch, "tiny"))
                    found += [case | {"task": task.instance_id} for case in cases]
                except GrepoError as error:
                    print(f"{task.instance_id}: {error}")
        add_cases(out, name, found)


@main.command(help="Prints the weights for answer/presence/chances.py.")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
def fit(paths: Sequence[Path]) -> None:
    cases = {model: [it for it in read_cases(paths) if it["model"] == model] for model in WEIGHTS}
    fixed = [it | {"form": "issue"} for it in cases["project"] if it["right"] and not it["tiny"]]
    cases["question"] = fixed + questions(0)
    for model, own in cases.items():
        names = list(WEIGHTS[model])
        rows = np.array([[(it["columns"] | {"bias": 1})[name] for name in names] for it in own])
        labels = np.array([case["right"] for case in own], float)
        weights = logistic_regression(rows, labels, np.array(counts_of(own, RATES[model])))
        print(f'"{model}": {dict(zip(names, weights.round(2).tolist(), strict=True))},')


@main.command(help="Prints how often the note is said, and the median chance.")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
def report(paths: Sequence[Path]) -> None:
    found: dict[str, dict[bool, list[float]]] = defaultdict(lambda: {False: [], True: []})
    wholes: dict[tuple[str, str], float] = {}
    for case in read_cases(paths):
        columns, asked = case["columns"], (case["task"], case["form"])
        if case["model"] == "folder":
            found["Under a folder"][case["right"]].append(chance("folder", columns) * wholes[asked])
            continue
        here = chance("project", columns) * chance("question", columns)
        places = ["a tiny project" if case["tiny"] else "a repository"]
        if round(math.exp(4 * (columns["size"] + 2))) <= _FEW_FUNCTIONS:
            places.append(f"up to {_FEW_FUNCTIONS} functions")
        for place in places:
            found[f"{case['form'].title()}, of {place}"][case["right"]].append(here)
        if case["right"] and not case["tiny"]:
            wholes[asked] = here
    found["A question, by its wording"][False] = [
        chance("question", it["columns"]) for it in questions(1)
    ]
    print("| Asked | The fix is not there | It is |\n| --- | --- | --- |")
    for name, sides in sorted(found.items()):
        cells = (
            f"{np.mean(np.less(it, PROBABLY)):.1%} of {len(it)} ({np.median(it):.2f})" if it else ""
            for it in sides.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
