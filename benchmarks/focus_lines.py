"""Fits the choice of focus lines, and says how often one is within two lines of the edit.

    python benchmarks/focus_lines.py collect --tasks TRAIN --repos repos --each 45 --files 4 a.jsonl
    python benchmarks/focus_lines.py collect --tasks OTHER --repos repos --each 40 --files 3 b.jsonl
    python benchmarks/focus_lines.py fit a.jsonl b.jsonl
    python benchmarks/focus_lines.py collect --tasks VALIDATION --repos repos c.jsonl
    python benchmarks/focus_lines.py report c.jsonl --predictions predictions.jsonl
    python benchmarks/focus_lines.py confirm c.jsonl --repos repos --every 4

`collect` reads only the edited files. `report` asks the model alone, about the functions that are
among the first ten of `grepo-eval --predictions`. `confirm` asks the whole program, as in a clone
without history and tests, and compares other ways to choose.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np

from edited_lines import EditedFunction, edited_functions
from grepo_indexer.arrays import Floats
from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_indexer.languages import language_for
from grepo_model.answer.excerpts import FOCUS_LINES
from grepo_model.answer.explain import explain
from grepo_model.answer.lines.features import IssueWords, line_features
from grepo_model.answer.lines.focus import pointed_lines, wordiest_lines
from grepo_model.answer.lines.learned import NEAR, likely_lines
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request
from grepo_training.evaluation.metrics import estimate
from grepo_training.tasks.labels import source_patches
from grepo_training.tasks.repos import find_repo
from grepo_training.tasks.task import read_tasks

_LONG, _SHORTEST_FITTED, _MOST_FUNCTIONS, _TOP = 20, 8, 10, 10
_PENALTY, _STEPS = 2.0, 12
_PATH = click.Path(path_type=Path)


class Case(NamedTuple):
    id: str
    repo: str
    commit: str
    issue: str
    functions: list[EditedFunction]

    def words(self) -> IssueWords:
        return IssueWords(rewrite(read_issue(self.issue)))


def read_cases(path: Path) -> Iterator[Case]:
    for line in path.read_text().splitlines():
        *fields, stored = json.loads(line)
        functions = [EditedFunction(*it) for it in stored]
        numbered = [
            it._replace(lines={int(at): it.lines[at] for at in it.lines}) for it in functions
        ]
        yield Case._make([*fields, numbered])


def length_of(function: EditedFunction) -> int:
    edited = (it for it in function.spans if any(it[0] <= at <= it[1] for at in function.edits))
    return max(last - first + 1 for first, last in edited)


def features_of(words: IssueWords, function: EditedFunction) -> dict[str, Floats]:
    language = language_for(function.path)
    return line_features(words, language, function.name, list(function.lines.values()))


def by_model(words: IssueWords, function: EditedFunction) -> list[int]:
    features = features_of(words, function)
    return likely_lines(features, np.array(list(function.lines)), function.spans)


def evenly_spread(words: IssueWords, function: EditedFunction) -> list[int]:
    """Over its code, whatever the issue says."""
    numbers = np.array(list(function.lines))
    code = numbers[features_of(words, function)["code"] > 0].tolist() or numbers.tolist()
    return [code[len(code) * sixths // 6] for sixths in (3, 1, 5)]


class Tally:
    def __init__(self) -> None:
        self._rows: dict[str, list[dict[str, float]]] = defaultdict(list)

    def add(self, way: str, function: EditedFunction, lines: Sequence[int]) -> None:
        apart = np.abs(np.array(function.edits)[:, None] - np.array(lines)).min(axis=0)
        hits = {"any": apart.min() <= NEAR, "first": apart[0] <= NEAR, "lines": len(lines)}
        self._rows[way].append({name: float(value) for name, value in hits.items()})

    def show(self) -> None:
        print("| Lines by | Functions | One is near the edit | The first is | Lines |")
        for way, rows in self._rows.items():
            means = estimate(rows)
            one, first = (
                f"{100 * it.value:.0f} ({100 * it.low:.0f} to {100 * it.high:.0f})"
                for it in (means["any"], means["first"])
            )
            print(f"| {way} | {len(rows)} | {one} | {first} | {means['lines'].value:.1f} |")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Writes each task's issue and edited functions.")
@click.argument("cases", type=_PATH)
@click.option("--tasks", type=_PATH, required=True)
@click.option("--repos", type=_PATH, required=True)
@click.option("--each", type=int, help="At most so many tasks of a repository.")
@click.option("--files", default=1000, help="Only fixes of at most so many source files.")
def collect(cases: Path, tasks: Path, repos: Path, each: int | None, files: int) -> None:
    ordered = sorted(read_tasks(tasks), key=lambda it: (it.repo, it.title_only, it.instance_id))
    with cases.open("w") as out:
        for name, own in groupby(ordered, key=lambda task: task.repo):
            with Repository.find(find_repo(repos, name)).blobs() as blobs:
                for task in islice(
                    (it for it in own if 0 < len(source_patches(it)) <= files), each
                ):
                    if functions := list(edited_functions(task, blobs)):
                        about = task.instance_id, name, task.base_commit, task.problem_statement
                        print(json.dumps(Case(*about, functions)), file=out)


@main.command(help="Prints the weights. A fix of many functions counts less for each.")
@click.argument("cases", nargs=-1, required=True, type=_PATH)
def fit(cases: Sequence[Path]) -> None:
    tables, targets = [], []
    for case in (it for path in cases for it in read_cases(path)):
        words, count = case.words(), len(case.functions)
        for function in case.functions if count <= _MOST_FUNCTIONS else ():
            features = features_of(words, function)
            edited = np.isin(list(function.lines), function.edits)
            if length_of(function) >= _SHORTEST_FITTED and 0 < edited.mean() < 0.5:
                tables.append(np.column_stack(list(features.values())))
                targets.append(edited / edited.sum() / count**0.5)
    weights = softmax_regression(tables, targets).round(2).tolist()
    print(f"WEIGHTS = {{  # From {len(tables):,} edited functions.")
    print(*(f'    "{name}": {it},' for name, it in zip(features, weights, strict=True)), sep="\n")
    print("}")


def softmax_regression(tables: list[Floats], targets: list[Floats]) -> Floats:
    """By Newton's method. The sum of a function's targets is how much it counts."""
    rows, wanted, sizes = np.vstack(tables), np.hstack(targets), np.array(list(map(len, targets)))
    starts, weights = np.cumsum(sizes) - sizes, np.zeros(rows.shape[1])
    counts = np.add.reduceat(wanted, starts)
    for _ in range(_STEPS):
        odds = np.exp(rows @ weights)
        expected = odds * (counts / np.add.reduceat(odds, starts)).repeat(sizes)
        weighed = rows * expected[:, None]
        sums = np.add.reduceat(weighed, starts)
        curvature = rows.T @ weighed - sums.T @ (sums / counts[:, None])
        slope = rows.T @ (expected - wanted) + _PENALTY * weights
        step = np.linalg.solve(curvature + _PENALTY * np.eye(len(weights)), slope)
        weights -= step / max(np.abs(step).max(), 1)  # A rare feature's would overshoot.
    return weights


@main.command(help="The model alone, on long functions.")
@click.argument("cases", type=_PATH)
@click.option("--predictions", type=_PATH, help="Only the functions that were found.")
def report(cases: Path, predictions: Path | None) -> None:
    lines = predictions.read_text().splitlines() if predictions else []
    found = {it["instance_id"]: it["functions"][:_TOP] for it in map(json.loads, lines)}
    tally = Tally()
    for case in read_cases(cases):
        words = case.words()
        for function in case.functions:
            is_found = f"{function.path}::{function.name}" in found.get(case.id, ())
            if length_of(function) > _LONG and (is_found or not predictions):
                tally.add("the model", function, by_model(words, function))
                tally.add("an even spread", function, evenly_spread(words, function))
    tally.show()


@main.command(help="The whole program, on the long functions that it finds.")
@click.argument("cases", type=_PATH)
@click.option("--repos", type=_PATH, required=True)
@click.option("--every", default=1, help="Ask one task in so many.")
def confirm(cases: Path, repos: Path, every: int) -> None:
    tally = Tally()
    long = [it for it in read_cases(cases) if max(map(length_of, it.functions)) > _LONG]
    for name, own in groupby(long[::every], key=lambda case: case.repo):
        with closing(Index(find_repo(repos, name))) as index:
            pipeline = Pipeline(index, shallow=True, tests=False)
            for case in own:
                for way, function, lines in choices(index, pipeline, case):
                    tally.add(way, function, lines)
    tally.show()


def choices(
    index: Index, pipeline: Pipeline, case: Case
) -> Iterator[tuple[str, EditedFunction, Sequence[int]]]:
    request = Request(case.issue, at=case.commit)
    ranking = pipeline.rank(request)
    assert ranking.subgraph is not None
    evidence, snapshot, words = ranking.subgraph.evidence, ranking.snapshot, case.words()
    shown = {(it.path, it.name): it for it in explain(index, request, ranking).results}
    for function in case.functions:
        if (result := shown.get((function.path, function.name))) and length_of(function) > _LONG:
            node = snapshot.lookup(snapshot.file_numbers[function.path], function.name)
            assert node is not None
            pointed = list(dict.fromkeys(pointed_lines(evidence, node, function.lines)))
            language = language_for(function.path)
            wordiest = wordiest_lines(evidence.matches, language, function.lines, True)
            plain = (pointed or wordiest or [result.start_line])[:FOCUS_LINES]
            for way, lines in (
                ("the program", result.focus_lines),
                ("frames and quotations, else shared words", plain),
                ("the model alone", by_model(words, function)),
                ("an even spread", evenly_spread(words, function)),
            ):
                yield way, function, lines
                if pointed:
                    yield f"{way}, where the issue points at a line", function, lines


if __name__ == "__main__":
    main()
