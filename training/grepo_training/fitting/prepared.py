"""Tasks turned into network inputs: a folder with a manifest, and a shard for each task."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np

from grepo_indexer.arrays import Bools
from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress, silent
from grepo_indexer.storage.files import replace_file, replacing
from grepo_model.ranking.inputs import NetworkInput
from grepo_model.ranking.models.layouts import whole_of
from grepo_model.ranking.network import Retriever
from grepo_model.ranking.paper.pool import POOL_LAYOUT, PoolInput
from grepo_training.fitting.examples import Arrays, Preparation, code_digest, unpacked
from grepo_training.recipe import Recipe, recipe_of
from grepo_training.tasks.splits import Part, split_tasks, tested_among
from grepo_training.tasks.task import Task
from grepo_training.workers.executor import Workers
from grepo_training.workers.runner import Failure

FORMAT = 1
_MANIFEST = "prepared.json"
_Input = TypeVar("_Input", NetworkInput, PoolInput)


@dataclass(frozen=True, slots=True)
class Entry:
    instance_id: str
    repo: str
    title_only: bool
    part: Part
    file: str
    mined: bool = False


@dataclass(frozen=True, slots=True)
class Example(Generic[_Input]):
    input: _Input
    edited: Bools  # For each of the first rows, which are the ones to rank.
    edited_places: Bools  # For each class and module after those, if they are to be scored.
    label_count: int  # Also those that the input misses.


@dataclass(frozen=True, slots=True)
class Prepared:
    folder: Path
    recipe: Recipe
    pools: bool  # Whether it holds the temporal retriever's inputs.
    split: str | None
    retriever_file: str | None  # The model that routed its subgraphs.
    entries: tuple[Entry, ...]

    @classmethod
    def open(cls, folder: Path) -> "Prepared":
        try:
            manifest = json.loads((folder / _MANIFEST).read_bytes())
            if manifest["format"] > FORMAT:
                raise InputError(f"{folder} is from a newer release: upgrade grepo-localizer")
            recipe, pools = recipe_of(manifest["recipe"]), manifest["pools"]
            if manifest["layout"] != _layout(recipe, pools):
                raise InputError(f"{folder} holds other features: run `grepo-train prepare` again")
            entries = tuple(Entry(**row) for row in manifest["tasks"])
            return cls(folder, recipe, pools, manifest["split"], manifest["retriever"], entries)
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{folder} holds no prepared tasks: run `grepo-train prepare`"
            ) from error

    def part(self, part: Part) -> "Prepared":
        return replace(self, entries=tuple(entry for entry in self.entries if entry.part == part))

    def joined(self, other: "Prepared") -> "Prepared":
        """With this one's settings. The other may have less history, as a young project has."""
        inputs = other.recipe.inputs | {"window": max(self.recipe.window, other.recipe.window)}
        theirs = inputs, other.pools, other.split, other.retriever_file
        if theirs != (self.recipe.inputs, self.pools, self.split, self.retriever_file):
            raise InputError(
                f"{other.folder} was prepared otherwise than {self.folder}: "
                "prepare both alike, but for a shorter --window"
            )
        way = os.path.relpath(other.folder.resolve(), self.folder.resolve())
        known = {entry.instance_id for entry in self.entries}
        added = (entry for entry in other.entries if entry.instance_id not in known)
        moved = (replace(entry, file=f"{way}/{entry.file}") for entry in added)
        return replace(self, entries=(*self.entries, *moved))

    def load(self, entry: Entry) -> Example[NetworkInput]:
        return self._example(entry, NetworkInput)

    def load_pool(self, entry: Entry) -> Example[PoolInput]:
        return self._example(entry, PoolInput)

    def names(self, entry: Entry) -> tuple[list[str], list[str]]:
        """The symbols of the rows to rank, and all of the task's labels."""
        with self._arrays(entry) as arrays:
            return unpacked(arrays["symbols"]), unpacked(arrays["labels"])

    def retriever(self) -> bytes:
        return (self.folder / self.retriever_file).read_bytes() if self.retriever_file else b""

    def summary(self) -> dict[str, Any]:
        """What a run records of its data."""
        files = json.dumps([[row.instance_id, row.title_only, row.file] for row in self.entries])
        return {
            "tasks": len(self.entries),
            "mined": sum(entry.mined for entry in self.entries),
            "repositories": sorted({entry.repo for entry in self.entries}),
            "split": self.split,
            "digest": hashlib.sha256(files.encode()).hexdigest()[:16],
        }

    def _example(self, entry: Entry, kind: type[_Input]) -> Example[_Input]:
        with self._arrays(entry) as arrays:
            given, count = kind(*(arrays[name] for name in kind._fields)), arrays["label_count"]
            return Example(given, arrays["edited"], arrays["edited_places"], int(count))

    @contextmanager
    def _arrays(self, entry: Entry) -> Iterator[Arrays]:
        path = self.folder / entry.file
        try:
            with np.load(path) as arrays:
                yield arrays
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise InputError(
                f"cannot read {path}: delete it, and run `grepo-train prepare` again"
            ) from error


def prepare(
    tasks: Sequence[Task],
    workers: Workers,
    folder: Path,
    recipe: Recipe,
    *,
    split: str | None = None,
    test_repos: str | None = None,
    pools: bool = False,
    retriever: Path | None = None,
    progress: Progress = silent,
) -> tuple[Prepared, dict[Task, Failure]]:
    """Prepares the tasks that the folder lacks. Those that fail are left out, and returned."""
    parts: Mapping[Task, Part] = (
        split_tasks(tasks, split, test_repos) if split else dict.fromkeys(tasks, "train")
    )
    work = Preparation(recipe, pools, _read_retriever(recipe, pools, retriever), code_digest())
    if retriever and split == "zero-shot":
        learned = Retriever(work.retriever, retriever).metadata["data"]["repositories"]
        if seen := tested_among(parts, learned):
            raise InputError(f"{retriever} learned from {seen[0]}: train one on this split")
    routing = hashlib.sha256(work.retriever).hexdigest()[:16]
    settings = json.dumps([recipe.inputs, pools, routing, work.code])
    files = {task: _file_of(task, settings) for task in parts}
    todo = [task for task in parts if not (folder / files[task]).exists()]
    (folder / "tasks").mkdir(parents=True, exist_ok=True)
    failures = {}
    stage = "Preparing pools" if pools else "Preparing"
    for task, arrays in workers.run(work, todo, progress, stage):
        if isinstance(arrays, Failure):
            failures[task] = arrays
        else:
            with replacing(folder / files[task]) as draft, draft.open("wb") as file:
                np.savez_compressed(file, allow_pickle=False, **arrays)
    entries = tuple(
        Entry(task.instance_id, task.repo, task.title_only, part, files[task], task.mined)
        for task, part in parts.items()
        if task not in failures
    )
    retriever_file = f"retriever-{routing}.onnx" if work.retriever else None
    prepared = Prepared(folder, recipe, pools, split, retriever_file, entries)
    if entries:
        _write(prepared, work.retriever)
    return prepared, failures


def _write(prepared: Prepared, retriever: bytes) -> None:
    if prepared.retriever_file:
        replace_file(prepared.folder / prepared.retriever_file, retriever)
    manifest = {
        "format": FORMAT,
        "layout": _layout(prepared.recipe, prepared.pools),
        "recipe": asdict(prepared.recipe),
        "pools": prepared.pools,
        "split": prepared.split,
        "retriever": prepared.retriever_file,
        "tasks": list(map(asdict, prepared.entries)),
    }
    replace_file(prepared.folder / _MANIFEST, json.dumps(manifest).encode())


def _layout(recipe: Recipe, pools: bool) -> dict[str, list[str]]:
    return POOL_LAYOUT if pools else whole_of(recipe.layout)


def _read_retriever(recipe: Recipe, pools: bool, path: Path | None) -> bytes:
    if recipe.features != "paper" and (pools or path):
        raise InputError("only the paper's features use a retriever: add --recipe paper")
    if pools and path:
        raise InputError(
            "pools are what a retriever learns from: leave out --retriever, or --pools"
        )
    if path is None:
        if recipe.features == "paper" and not pools:
            raise InputError(
                "the paper's features need --retriever: prepare --pools, then fit and export those"
            )
        return b""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): check the path") from None
    Retriever(content, path)
    return content


def _file_of(task: Task, settings: str) -> str:
    """Named by all that it depends on, so that a resumed run cannot use a stale file."""
    content = json.dumps(
        [task.repo, task.base_commit, task.problem_statement, task.patch, task.test_patch, settings]
    )
    return f"tasks/{hashlib.sha256(content.encode()).hexdigest()[:24]}.npz"
