"""Fits the chance that a fix edits a text file, and says what showing such files is worth.

    python benchmarks/text_files.py collect --tasks TASKS --repos repos train.jsonl
    python benchmarks/text_files.py fit train.jsonl
    python benchmarks/text_files.py report validation.jsonl

Published tasks keep only the fixes that edit code, and often only that part of them. So there are
three sets of cases:

    issue      a task, with the text files that its fix edits
    commit     a small commit's message, with the text files that it edits
    unparsed   a task, with its code taken for a language that has no folder

Nothing is parsed or ranked. Whether code holds a phrase too is asked of a second index of phrases,
which is brought up to date for every few cases. An edit to a changelog or a lock file is no label.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import click
import numpy as np

from cases import Case, add_cases, read_cases, uncollected
from grepo_indexer.arrays import Bools
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.listing import Listing
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.common.unparsed import Purpose
from grepo_indexer.terms import phrase_hashes
from grepo_indexer.texts.files import TextFiles
from grepo_indexer.texts.phrase_index import PhraseIndex
from grepo_indexer.texts.reading import TextReader
from grepo_indexer.texts.words import hashes_of
from grepo_model.answer.text_files.chances import WEIGHTS, chance, is_likely, models_for
from grepo_model.answer.text_files.evidence import find_candidates
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.task import Task, read_tasks
from regression import logistic_regression

_MOST_EDITED = 4
_SHORTEST_MESSAGE = 4
_CHORE = re.compile(
    r"(?i)\b(?:bump\w*|releas\w+|revert\w*|merge|version|upgrade\w*|deps|skip ci)\b"
)
_BINS = (0.02, 0.05, 0.1, 0.2, 0.4, 1.0)


class Cases:
    """Of one repository."""

    def __init__(self, index: Index) -> None:
        self._index, self._code_index = index, PhraseIndex(Path("none"), mapped=False)
        self._code: TextFiles | None = None
        self._children = defaultdict(list)
        for line in self._git("rev-list", "--all", "--parents").splitlines():
            commit, *parents = line.split()
            self._children["".join(parents[:1])].append(commit)

    def _git(self, *arguments: str) -> str:
        return self._index.repository.git(*arguments).decode(errors="replace")

    def _edited(self, task: Task) -> set[str]:
        """With the rest of the fix, if that is a commit on top of the base."""
        patched = {patch.old_path for patch in read_patch(task.patch) if patch.old_path}
        for child in self._children[task.base_commit]:
            changed = self._git("diff-tree", "-r", "--name-only", task.base_commit, child)
            if patched <= set(changed.splitlines()):
                return set(changed.splitlines())
        return patched

    def of_task(self, task: Task, *, unparsed: bool) -> Iterator[Case]:
        listing = self._index.lister.listing(task.base_commit)
        edited = self._edited(task)
        if unparsed or self._code is None:
            self._code = code = self._as_text(listing)
            yield self._case("unparsed", code, task.problem_statement, edited, is_alone=True)
        files = self._index.text_files(listing, tests=False)
        yield self._case("issue", files, task.problem_statement, edited, is_alone=False)

    def of_commits(self, start: str, count: int) -> Iterator[Case]:
        options = ("--no-merges", "--no-renames", "--name-only", "--format=%x01%P%x02%B%x02")
        log = self._git("log", f"-{count}", *options, start)
        for entry in log.split("\1")[1:]:
            parent, message, names = entry.split("\2")
            edited, title = set(names.split("\n")) - {""}, message.partition("\n")[0]
            is_told = len(title.split()) >= _SHORTEST_MESSAGE and not _CHORE.search(title)
            if parent and is_told and len(edited) <= _MOST_EDITED:
                files = self._index.text_files(self._index.lister.listing(parent), tests=False)
                yield self._case("commit", files, message, edited, is_alone=False)

    def _as_text(self, listing: Listing) -> TextFiles:
        listing = replace(listing, other_paths=tuple(listing.blobs), other_blobs=listing.blobs)
        source = (path for path in listing.blobs if role_of(path) in (Role.SOURCE, Role.AUXILIARY))
        purposes = dict.fromkeys(source, Purpose.PROGRAM)
        open_reader = partial(TextReader, self._index.repository, listing, {})
        with closing(open_reader()) as reader:
            phrases = self._code_index.phrases(purposes, reader, keep=False)
        return TextFiles(listing, purposes, phrases, open_reader)

    def _case(
        self, name: str, files: TextFiles, text: str, edited: set[str], *, is_alone: bool
    ) -> Case:
        def in_code(phrases: list[list[bytes]]) -> Bools:
            assert self._code
            hashes = [phrase_hashes(hashes_of(words), len(words)) for words in phrases]
            held = self._code.phrases.find(np.concatenate(hashes))[1]
            return np.bincount(held, minlength=len(phrases)) > (np.inf if is_alone else 0)

        found = find_candidates(files, rewrite(read_issue(text)), in_code, is_alone=is_alone)
        labels = [it for it in edited if files.purposes.get(it, Purpose.RECORD) != Purpose.RECORD]
        return {
            "set": name,
            "title": text.partition("\n")[0][:100],
            "labels": sorted(labels),
            "candidates": {one.path: one.columns for one in found},
        }


def shown(case: Case) -> list[str]:
    """At most: the likely ones, beside functions; and ten, without any."""
    found = case["candidates"]
    best = sorted(found, key=lambda path: -chance(found[path]))
    return best[:10] if case["set"] == "unparsed" else [it for it in best if is_likely(found[it])]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Adds the cases of the repositories that are there to a file.")
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--tasks", type=click.Path(path_type=Path), required=True)
@click.option("--repos", type=click.Path(path_type=Path), required=True)
@click.option("--most", default=40, show_default=True, help="Tasks of each repository.")
@click.option("--every", default=4, show_default=True, help="One task in so many is unparsed.")
@click.option("--commits", default=120, show_default=True, help="Before each last task.")
def collect(out: Path, tasks: Path, repos: Path, most: int, every: int, commits: int) -> None:
    for name, path, own in uncollected(out, read_tasks(tasks), repos):
        found: list[Case] = []
        with closing(Index(path)) as index:
            cases = Cases(index)
            try:
                bases = {task.base_commit for task in own}
                order = index.repository.git("rev-list", "--no-walk", *bases).decode().split()
                own = sorted(own, key=lambda task: -order.index(task.base_commit))[-most:]
                for number, task in enumerate(own):
                    found += cases.of_task(task, unparsed=number % every == 0)
                found += cases.of_commits(own[-1].base_commit, commits)
            except GrepoError as error:
                print(f"{name}: {error}")
        add_cases(out, name, found)


@main.command(help="Prints the weights for answer/text_files/chances.py.")
@click.argument("cases", nargs=-1, type=click.Path(path_type=Path))
def fit(cases: Sequence[Path]) -> None:
    found = [
        (columns | {"bias": 1}, path in case["labels"])
        for case in read_cases(cases)
        for path, columns in case["candidates"].items()
    ]
    for model, names in WEIGHTS.items():
        own = [(columns, label) for columns, label in found if model in models_for(columns)]
        rows = np.array([[columns.get(name, 0) for name in names] for columns, _ in own], float)
        labels = np.array([label for _, label in own], float)
        weights = logistic_regression(rows, labels).round(1).tolist()
        print(f'"{model}": {{  # Of {len(own):,} files, {labels.sum():.0f} were edited.')
        print(*(f'    "{name}": {it},' for name, it in zip(names, weights, strict=True)), sep="\n")
        print("},")


@main.command(help="How often files are shown and edited, and whether their scores are chances.")
@click.argument("cases", nargs=-1, type=click.Path(path_type=Path))
def report(cases: Sequence[Path]) -> None:
    by_set = defaultdict(list)
    for case in read_cases(cases):
        by_set[case["set"]].append(case)
    for name, own in by_set.items():
        lists = [(set(shown(case)), set(case["labels"])) for case in own]
        print(
            f"{name}: {len(own)} cases, of which {sum(bool(it) for _, it in lists)} edit a text "
            f"file, {sum(bool(it) for it, _ in lists)} show one, and "
            f"{sum(bool(paths & edited) for paths, edited in lists)} show one that is edited; "
            f"{sum(len(paths) for paths, _ in lists)} files are shown"
        )
        pairs = np.array(
            [
                (chance(columns), path in case["labels"])
                for case in own
                for path, columns in case["candidates"].items()
            ]
        )
        for low, high in pairwise(_BINS):
            if len(some := pairs[(pairs[:, 0] > low) & (pairs[:, 0] <= high)]):
                score, edited = some.mean(axis=0)
                print(
                    f"  {low} to {high}: {len(some)} files, score {score:.2f}, edited {edited:.2f}"
                )


if __name__ == "__main__":
    main()
