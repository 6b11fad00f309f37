"""What an encoder would read for a task, beside what the network made of it."""

import gzip
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from grepo_indexer.arrays import Floats
from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_indexer.storage.files import replace_file
from grepo_model.extras.encoders.texts import TEXT_FORMAT, function_text, whole_and_title
from grepo_model.issue.reader import read_issue
from grepo_model.issue.rewriter import rewrite
from grepo_model.ranking.network import load_network
from grepo_model.settings.values import THOROUGH_LENGTH
from grepo_training.evaluation.metrics import score
from grepo_training.fitting.prepared import Entry, Prepared
from grepo_training.tasks.json_lines import read_by_id
from grepo_training.tasks.mining.hiding import without_places
from grepo_training.tasks.task import Task

_FORMAT = 1
SUFFIX = ".jsonl.gz"


class Leaders(NamedTuple):
    """The first functions, best first.

    An edited one beyond them stays out, since it would teach that a poor match is a good sign.
    """

    instance_id: str
    repo: str
    mined: bool
    queries: list[str]
    texts: list[str]
    logits: list[FiniteFloat]
    edited: list[int]  # Places in those two.
    label_count: int  # Also those beyond them.

    def scored(self, lifts: Floats | float = 0) -> dict[str, float]:
        """Of its order after those. An edited function that is no leader is a miss."""
        order = np.argsort(-(np.array(self.logits) + lifts), kind="stable")
        labels = [*self.edited, *range(-1, len(self.edited) - self.label_count - 1, -1)]
        return score(list(map(str, order)), list(map(str, labels)))


_RECORD = TypeAdapter(Leaders)


@dataclass(frozen=True, slots=True)
class LeaderReader:
    """What a worker does with a task that is prepared."""

    data: Prepared
    entries: Mapping[str, Entry]
    count: int  # For a real issue. A mined commit gets half.

    def __call__(self, index: Index, task: Task) -> Leaders:
        entry = self.entries[task.instance_id]
        example, (symbols, labels) = self.data.load(entry), self.data.names(entry)
        logits = load_network().logits(example.input)[: len(symbols)]
        rows = np.argsort(-logits, kind="stable")[: self.count // (1 + task.mined)].tolist()
        if task.mined:
            task = replace(task, problem_statement=without_places(task, labels))
        return Leaders(
            task.instance_id,
            task.repo,
            task.mined,
            whole_and_title(rewrite(read_issue(task.problem_statement))),
            _texts(index, task.base_commit, [symbols[row] for row in rows]),
            logits[rows].round(2).tolist(),
            np.flatnonzero(example.edited[rows]).tolist(),
            example.label_count,
        )


def _texts(index: Index, commit: str, symbols: list[str]) -> list[str]:
    snapshot, length = index.snapshot(commit, tests=False), THOROUGH_LENGTH
    places = [symbol.partition("::")[::2] for symbol in symbols]
    sources = index.sources(snapshot, {path for path, _ in places})
    lines = {path: text.split("\n") for path, text in sources.items()}
    texts = []
    for path, name in places:
        node = snapshot.lookup(snapshot.file_numbers[path], name)
        if node is None:
            raise InputError(f"{path} has no {name}: run `grepo-train prepare` again")
        texts.append(function_text(snapshot, node, lines[path], length))
    return texts


def write_leaders(path: Path, tasks: Iterable[Leaders]) -> None:
    formats = {"format": _FORMAT, "text_format": TEXT_FORMAT}
    lines = (f"{json.dumps(formats | task._asdict())}\n" for task in tasks)
    replace_file(path, gzip.compress("".join(lines).encode(), compresslevel=3))


def read_leaders(folder: Path) -> list[Leaders]:
    if not (files := sorted(folder.glob(f"*{SUFFIX}"))):
        raise InputError(f"{folder} holds no leaders: run `grepo-train leaders`")
    return [task for file in files for task in read_by_id(file, "leaders", _read).values()]


def _read(record: dict[str, Any]) -> tuple[str, Leaders]:
    remedy = "delete the file, and run `grepo-train leaders`"
    if (record.pop("format", None), record.pop("text_format", None)) != (_FORMAT, TEXT_FORMAT):
        raise InputError(f"not this release's leaders: {remedy}")
    try:
        task = _RECORD.validate_python(record)
    except ValidationError as error:
        raise InputError(f"{error.errors()[0]['loc'][0]} is damaged: {remedy}") from None
    if len(task.logits) != len(task.texts) or set(task.edited) - set(range(len(task.texts))):
        raise InputError(f"its texts and numbers do not match: {remedy}")
    return task.instance_id, task
