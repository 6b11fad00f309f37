"""Fits the chance that a commit brought a bug in, and says how often it is found.

    python benchmarks/commits.py collect --tasks TASKS --repos repos --repo OWNER/NAME train.jsonl
    python benchmarks/commits.py fit train.jsonl
    python benchmarks/commits.py collect --named [the same options] named.jsonl
    python benchmarks/commits.py report named.jsonl

A task's label is the latest of the commits that `git blame` gives for the lines of code that its
fix changes. With --named it is the commit that the fix's message names after "Regression in", and
tasks are left out if it names none, or if their issue does.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

import click
import numpy as np

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, language_of, role_of
from grepo_model.answer.commits.chances import WEIGHTS, chances
from grepo_model.answer.commits.columns import IssueWords, columns_of
from grepo_model.answer.commits.regressions import reads_like_regression
from grepo_model.answer.commits.search import MOST_COMMITS, CommitSearch, Findings
from grepo_model.issue.reader import read_issue
from grepo_model.issue.versions import versions_in
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_training.tasks.patches import Hunk, read_patch
from grepo_training.tasks.task import Task, read_tasks

_MOST_FILES = 5
_STYLING = re.compile(
    r"\b(black|isort|yapf|prettier|flake8|pep ?8|reformat|formatting|mypy|typing)\b", re.I
)
_NAMED = re.compile(r"Regression in\s+([0-9a-f]{7,40})\b")
_BLAMED = re.compile(r"^([0-9a-f]{40,64}) \d+ \d+.*\n(?:.*\n){0,6}?committer-time (\d+)", re.M)
_YEAR = 365 * 86_400
_EXPECTED = {"suspects": 1.0, "cited": 4.0}  # What the penalty pulls towards, if not 0.
# These are set, and tasks whose label has one are not fitted on. A line's last writer is often
# outside the versions that an issue gives, and then it is the label that is wrong.
_SET = {"before_good": -4.0, "after_reported": -2.0}
_PENALTY = 2.0
_BINS = (0, 0.05, 0.1, 0.2, 0.4, 1.0)

Case = dict[str, Any]


class Cases:
    """Of one repository."""

    def __init__(self, index: Index) -> None:
        self._repository, self._pipeline = index.repository, Pipeline(index, tests=False)
        self._search = CommitSearch(index.repository)

    def _git(self, *arguments: str) -> str:
        return self._repository.git(*arguments).decode(errors="replace")

    def _blame(
        self, commit: str, path: str, spans: Iterable[tuple[int, int]], *options: str
    ) -> dict[str, int]:
        """The time of each commit."""
        ranges = [f"-L{first},{last}" for first, last in spans]
        listing = self._git("blame", "--porcelain", *options, *ranges, commit, "--", path)
        return {found: int(time) for found, time in _BLAMED.findall(listing)}

    def blamed(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, str]]:
        styling = self._git("rev-list", "--all", "--format=%H %s").splitlines()[1::2]
        ignored = [f"--ignore-rev={it.split()[0]}" for it in styling if _STYLING.search(it)]
        for task in tasks:
            lines = {
                patch.old_path: [n for hunk in patch.hunks for n in _edited(hunk, patch.old_path)]
                for patch in read_patch(task.patch)
                if patch.old_path and language_of(patch.old_path)
                if role_of(patch.old_path) is Role.SOURCE
            }
            times: dict[str, int] = {}
            for path, own in lines.items() if len(lines) <= _MOST_FILES else ():
                with suppress(GrepoError):
                    spans = [(line, line) for line in own]
                    if spans:
                        times |= self._blame(task.base_commit, path, spans, "-w", *ignored)
            if times:
                yield task, max(times, key=times.__getitem__)

    def named(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, str]]:
        fixes: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)
        options = ("--all", "--grep=Regression in", "--name-only", "--format=%x01%P%x02%B%x02")
        for entry in self._git("log", *options).split("\1")[1:]:
            parent, message, paths = entry.split("\2")
            fixes[parent] += [(it, set(paths.split("\n"))) for it in _NAMED.findall(message)[:1]]
        for task in tasks:
            patched = {patch.new_path for patch in read_patch(task.patch)}
            for name, changed in fixes[task.base_commit]:
                if patched & changed and name[:7] not in task.problem_statement:
                    with suppress(GrepoError):
                        yield task, self._repository.resolve(name)

    def case(self, task: Task, label: str) -> Case:
        ranking = self._pipeline.rank(Request(task.problem_statement, at=task.base_commit))
        assert ranking.subgraph
        evidence = ranking.subgraph.evidence
        history, issue = evidence.history, evidence.query.issue
        is_regression = history.good is not None or reads_like_regression(issue)
        words = IssueWords.of(evidence.matches, issue.text)
        findings = {
            "history": self._search.from_history(ranking, history, is_regression),
            "diffs": self._search.from_diffs(ranking, evidence, is_regression),
        }
        return {
            "id": task.instance_id,
            "repo": task.repo,
            "label": label,
            "is_regression": is_regression,
            "blame": self._plain_blame(task.base_commit, ranking),
            **{model: _table(found, words) for model, found in findings.items()},
        }

    def _plain_blame(self, commit: str, ranking: Ranking) -> list[str]:
        """Each of five functions gives its commits its score, over 1 + their age in years."""
        now = int(self._git("log", "-1", "--format=%ct", commit))
        weights: dict[str, float] = defaultdict(float)
        for node, score in ranking.best(MOST_COMMITS):
            path, span = ranking.snapshot.path(node), ranking.snapshot.span(node)
            with suppress(GrepoError):
                for found, time in self._blame(commit, path, [span]).items():
                    weights[found] += score / (1 + max(now - time, 0) / _YEAR)
        return sorted(weights, key=lambda found: -weights[found])[:MOST_COMMITS]


def _edited(hunk: Hunk, path: str) -> list[int]:
    """The lines of code that it removes; or else those beside what it adds."""
    language = language_of(path)
    assert language
    old = [(row, text) for row, (sign, text) in enumerate(hunk.lines) if sign != "+"]
    code = {
        row: number
        for number, (row, text) in enumerate(old, hunk.start + 1)
        if language.bare_code(text)
    }
    signs = "".join(sign for sign, _ in hunk.lines)
    removed = [number for row, number in code.items() if signs[row] == "-"]
    return removed or [n for row, n in code.items() if "+" in signs[max(row - 1, 0) : row + 2]]


def _table(findings: Findings, words: IssueWords) -> dict[str, Any]:
    found = findings.candidates
    columns = columns_of(found, words, findings.period) if found else {}
    return {
        "ids": [one.commit().id for one in found],
        "columns": {name: values.round(4).tolist() for name, values in columns.items()},
    }


def _columns(table: Mapping[str, Any]) -> dict[str, Floats]:
    return {name: np.array(values) for name, values in table["columns"].items()}


def fitted(cases: Iterable[Case], model: str, names: Sequence[str]) -> dict[str, float]:
    """A choice among each case's commits and "none of these", by Newton's method."""
    choices = []
    for case in cases:
        if ids := case[model]["ids"]:
            columns = _columns(case[model]) | {"bias": np.ones(len(ids))}
            rows = np.array([columns[name] for name in names]).T
            is_label = np.array(ids) == case["label"]
            if not any(is_label @ columns[name] for name in _SET):
                choices.append((rows, is_label))
    expected = np.array([(_EXPECTED | _SET).get(name, 0) for name in names])
    special = {"bias": 0.01} | dict.fromkeys(_SET, 1e6)
    penalties = np.array([special.get(name, _PENALTY) for name in names])
    weights = expected.copy()
    for _ in range(30):
        slope, curvature = penalties * (weights - expected), np.diag(penalties)
        for rows, is_label in choices:
            odds = np.exp(rows @ weights)
            shares = odds / (1 + odds.sum())
            mean = shares @ rows
            slope = slope + mean - is_label @ rows
            curvature = curvature + (rows.T * shares) @ rows - np.outer(mean, mean)
        step = np.linalg.solve(curvature, slope)
        weights -= step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-3:
            break
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def ranked(case: Case, model: str, weights: Mapping[str, float]) -> list[tuple[str, float]]:
    if not (ids := case[model]["ids"]):
        return []
    scores = chances(_columns(case[model]), weights).tolist()
    return sorted(zip(ids, scores, strict=True), key=lambda it: -it[1])[:MOST_COMMITS]


def print_results(cases: Sequence[Case], answers: Mapping[str, list[Any]]) -> None:
    """`answers` has each model's commits and scores for each case."""
    lists = {"plain blame": [case["blame"] for case in cases]}
    lists |= {model: [[it for it, _ in one] for one in own] for model, own in answers.items()}
    print(f"{len(cases)} tasks; {sum(it['is_regression'] for it in cases)} read like regressions")
    for name, own in lists.items():
        pairs = [(case["label"], ids) for case, ids in zip(cases, own, strict=True)]
        first, listed = (sum(label in ids[:n] for label, ids in pairs) for n in (1, MOST_COMMITS))
        shares = f"{first / len(cases):.0%}, {listed / len(cases):.0%}"
        print(f"{name}: first for {first}, among five for {listed} ({shares})")
    for model, own in answers.items():
        labelled = zip(cases, own, strict=True)
        scored = np.array([(p, it == case["label"]) for case, one in labelled for it, p in one])
        for low, high in pairwise(_BINS):
            if len(some := scored[(scored[:, 0] > low) & (scored[:, 0] <= high)]):
                score, right = some.mean(axis=0)
                print(f"  {model}, to {high}: {len(some)}, score {score:.2f}, right {right:.2f}")


def _says_regression(text: str) -> bool:
    return reads_like_regression(read_issue(text)) or any(it.worked for it in versions_in(text))


def _read(path: Path) -> list[Case]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Adds the cases that a file lacks. Title-only tasks are left out.")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--tasks", "files", type=click.Path(path_type=Path), required=True, multiple=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--repo", "names", required=True, multiple=True, metavar="OWNER/NAME")
@click.option("--most", type=int, help="Only the first tasks of each repository.")
@click.option("--named", is_flag=True, help='Take labels from "Regression in".')
@click.option("--regressions", is_flag=True, help="Only issues that read like one.")
def collect(
    out: Path,
    files: Sequence[Path],
    repos: Path,
    names: Sequence[str],
    most: int | None,
    named: bool,
    regressions: bool,
) -> None:
    done = {case["id"] for case in _read(out)}
    tasks = {it.instance_id: it for file in files for it in read_tasks(file) if not it.title_only}
    for name in names:
        own = sorted((it for it in tasks.values() if it.repo == name), key=lambda it: it.created_at)
        wanted = [task for task in own[:most] if task.instance_id not in done]
        if regressions:
            wanted = [it for it in wanted if _says_regression(it.problem_statement)]
        with closing(Index(repos / name.replace("/", "__"), jobs=1)) as index:
            cases = Cases(index)
            for task, label in cases.named(wanted) if named else cases.blamed(wanted):
                with suppress(GrepoError), out.open("a") as file:
                    print(json.dumps(cases.case(task, label)), file=file)


@main.command(help="Prints weights for answer/commits/chances.py, and holds each repository out.")
@click.argument("path", type=click.Path(path_type=Path, exists=True))
def fit(path: Path) -> None:
    cases, answers = _read(path), {}
    for model, names in WEIGHTS.items():
        print(f'"{model}": {json.dumps(fitted(cases, model, list(names)))},')
        without = {
            repo: fitted((it for it in cases if it["repo"] != repo), model, list(names))
            for repo in {case["repo"] for case in cases}
        }
        answers[model] = [ranked(case, model, without[case["repo"]]) for case in cases]
    print_results(cases, answers)


@main.command(help="How often the label is found, and whether the scores are chances.")
@click.argument("path", type=click.Path(path_type=Path, exists=True))
def report(path: Path) -> None:
    cases = _read(path)
    answers = {model: [ranked(it, model, own) for it in cases] for model, own in WEIGHTS.items()}
    print_results(cases, answers)


if __name__ == "__main__":
    main()
