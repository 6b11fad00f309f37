"""A predictions file: a ranking for each task, ours or another system's."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from grepo_indexer.errors import InputError
from grepo_training.tasks.json_lines import read_by_id

# pkg/io.py::Reader.read; but not pkg/io.py:read, ./io.py::read, pkg\io.py::read or io.py::read()
# A test's name may be a sentence, and an operator's may have brackets.
_SYMBOL = re.compile(r"(?!\.{0,2}/)[^:\\]+(?<! )::(?:[^\s:()][^:()]*+|.*\boperator\W.*)")
_SHAPE = '{"instance_id": "...", "functions": ["path::name", ...]}'


@dataclass(frozen=True, slots=True)
class Malformed:
    instance_id: str
    symbol: str


@dataclass(frozen=True, slots=True)
class Audit:
    """What in a file may cost its system points, through no fault of its rankings."""

    path: str
    missing: list[str]  # Tasks with no line.
    unknown: list[str]  # Lines with no task.
    repeated: int  # Symbols that were already in their list.
    malformed: list[Malformed]


@dataclass(frozen=True, slots=True)
class Predictions:
    rankings: dict[str, tuple[str, ...]]  # By instance id. Best first, each symbol once.
    audit: Audit


def write_predictions(path: Path, rankings: Mapping[str, Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for name, functions in rankings.items():
            print(json.dumps({"instance_id": name, "functions": functions}), file=file)


def read_predictions(path: Path, wanted: Sequence[str], known: Collection[str]) -> Predictions:
    """For the `wanted` ids. A line for another `known` one, as outside a split, is no fault."""
    if not (listed := read_by_id(path, "predictions", _entry)):
        raise InputError(f"{path} holds no predictions: write a line for each task, {_SHAPE}")
    found = {name: listed[name] for name in wanted if name in listed}
    rankings = {name: tuple(dict.fromkeys(symbols)) for name, symbols in found.items()}
    audit = Audit(
        path=str(path),
        missing=sorted(name for name in wanted if name not in listed),
        unknown=sorted(listed.keys() - known),
        repeated=sum(len(found[name]) - len(rankings[name]) for name in found),
        malformed=[
            Malformed(name, symbol)
            for name in sorted(rankings)
            for symbol in rankings[name]
            if not _SYMBOL.fullmatch(symbol)
        ],
    )
    return Predictions(rankings, audit)


def _entry(record: dict[str, Any]) -> tuple[str, list[str]]:
    name, symbols = record.get("instance_id"), record.get("functions")
    if not isinstance(name, str):
        raise InputError(f"instance_id is missing, or is not a string: write {_SHAPE}")
    if not isinstance(symbols, list) or not all(isinstance(symbol, str) for symbol in symbols):
        raise InputError(f"functions is missing, or is not a list of strings: write {_SHAPE}")
    # macOS may list `é` as `e` and an accent, where git has one character.
    return name.strip(), [normalize("NFC", symbol.strip()) for symbol in symbols]
