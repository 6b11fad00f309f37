"""Reads what the observer of each process left, and gives a subprocess's work to its test."""

import marshal
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from grepo_indexer.runs.commands.run import (
    End,
    Failure,
    Frame,
    Passed,
    Ran,
    Site,
    Stage,
    Test,
    add_ran,
)

Sites = dict[Site, int]  # Numbered as they come, for all processes of a run.


class Runner(NamedTuple):
    """How a test runner was started, whichever script or tool did it."""

    kind: str
    python: str
    program: list[str]
    arguments: list[str]
    configured: list[str]  # Options that it has from its settings and the environment.
    folder: str
    env: dict[str, str]


@dataclass
class Journals:
    failures: list[Failure] = field(default_factory=list)
    passed: list[Passed] = field(default_factory=list)
    outside: list[Failure] = field(default_factory=list)  # Scripts, and what runs around tests.
    runners: list[Runner] = field(default_factory=list)  # Without the workers that they started.
    first_test: float | None = None
    stacks: str = ""  # As faulthandler wrote them.
    processes: int = 0


@dataclass
class _Part:
    """A test, or what a process did outside tests. A passed test has its work as one stage."""

    start: float
    end: float
    work: Failure
    has_passed: bool = False
    is_skipped: bool = False


@dataclass
class _Process:
    parent: str = ""
    start: float = 0.0
    runner: Runner | None = None
    parts: list[_Part] = field(default_factory=list)


def read_journals(folder: Path, sites: Sites) -> Journals:
    processes = {path.stem: _read_process(path, sites) for path in folder.glob("*.journal")}
    found, own = Journals(processes=len(processes)), []
    for process in sorted(processes.values(), key=lambda it: it.start):
        above = list(_ancestors(process, processes))
        around = [
            part
            for ancestor in above
            for part in ancestor.parts
            if part.work.test.name and part.start <= process.start <= part.end
        ]
        if around:
            for part in process.parts:
                absorb(around[-1].work, part.work)
            continue
        own += process.parts
        if process.runner and not any(ancestor.runner for ancestor in above):
            found.runners.append(process.runner)
    tests = [part for part in own if part.work.test.name]
    found.first_test = min((part.start for part in tests), default=None)
    found.outside = [part.work for part in own if not part.work.test.name]
    for part in sorted(tests, key=lambda part: part.work.test):  # Workers take them in any order.
        if part.has_passed and not part.is_skipped:
            ran = part.work.stages[Stage.FEEDING]
            found.passed.append(Passed(part.work.test, ran, part.end - part.start))
        elif not part.has_passed:
            found.failures.append(part.work)
    dumps = (path.read_text(errors="replace") for path in sorted(folder.glob("*.stacks")))
    found.stacks = "\n".join(filter(None, dumps))
    return found


def absorb(whole: Failure, inner: Failure) -> None:
    """Another process's work, which is taken to have led to whatever became of the whole."""
    for ran in inner.stages:
        add_ran(whole.stages[Stage.FEEDING], ran)
    whole.imported |= inner.imported
    whole.stacks[:0] = filter(None, inner.stacks)
    for name, marked in inner.marks.items():
        whole.marks[name] = marked | whole.marks.get(name, {})
    for name, links in inner.links.items():
        whole.links.setdefault(name, set()).update(links)


def _ancestors(process: _Process, processes: dict[str, _Process]) -> Iterator[_Process]:
    while process.parent in processes:
        process = processes[process.parent]
        yield process


def _read_process(path: Path, sites: Sites) -> _Process:
    process, numbers = _Process(), list[int]()

    def number(place: tuple[str, int, str]) -> int:
        return sites.setdefault(Site(*place), len(sites))

    for record in _records(path):
        numbers += map(number, record["places"])
        if "parent" in record:
            process.parent, process.start = record["parent"], record["start"]
        elif "runner" in record:
            process.runner = Runner(**record["runner"])
        else:
            process.parts.append(_part(record, numbers))
    if box := list(_records(path.with_suffix(".box"))):
        work = Failure(Test(**box[0]["test"] or {}), End.CRASHED)
        entered = dict.fromkeys(map(number, box[1:]), 0)
        work.stages[Stage.FAILING] = dict.fromkeys(entered, Ran())
        work.marks = {"entered": entered, "returned": dict.fromkeys(reversed(entered), 0)}
        process.parts.append(_Part(box[0]["start"], float("inf"), work))
    return process


def _records(path: Path) -> Iterator[Any]:
    """A kill may have cut the last one short."""
    with path.open("rb") as file:
        while size := int.from_bytes(file.read(4), "little"):
            if len(data := file.read(size)) == size:
                yield marshal.loads(data)


def _part(record: dict[str, Any], numbers: list[int]) -> _Part:
    def renumbered(ran: dict[int, tuple[int, set[int], set[str]]]) -> dict[int, Ran]:
        whole: dict[int, Ran] = {}
        for own, (calls, arcs, types) in ran.items():  # A module may be loaded twice.
            add_ran(whole, {numbers[own]: Ran(calls, frozenset(arcs), frozenset(types))})
        return whole

    found = record.get("failure")
    work = Failure(Test(**record["test"] or {}), End.FINISHED, is_whole=record["is_whole"])
    work.imported = {numbers[own] for own in record["imported"]}
    outlined = {numbers[own]: Ran(calls) for own, calls in record["outlined"].items()}
    if found is None:
        work.stages[Stage.FEEDING] = renumbered(record["ran"])
        add_ran(work.stages[Stage.FEEDING], outlined)
        return _Part(record["start"], record["end"], work, True, "is_skipped" in record)
    work.error, work.message, work.source = found["error"], found["message"], found["source"]
    if "is_stuck" in record:
        work.end = End.STUCK
    elif work.error or work.test.name:
        work.end = End.FAILED
    work.stacks = [
        [Frame(*frame[:4], numbers[frame[4]] if frame[4] >= 0 else -1) for frame in stack]  # type: ignore[call-arg]
        for stack in found["stacks"]
        if stack
    ]
    work.stages = list(map(renumbered, found["stages"]))
    add_ran(work.stages[Stage.FAILING], outlined)
    for name, marked in found["marks"].items():
        work.marks[name] = {numbers[own]: line for own, line in marked.items()}
    for name, links in found["links"].items():
        links = links | record["edges"] if name.startswith("calls") else links
        work.links[name] = {(numbers[one], numbers[to]) for one, to in links}
    return _Part(record["start"], record["end"], work)
