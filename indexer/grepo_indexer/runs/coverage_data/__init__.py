"""A coverage.py data file as a recording. It has lines, so neither callers nor outcomes."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.errors import InputError
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.history.places import node_of
from grepo_indexer.index import Index
from grepo_indexer.languages import Role, role_of
from grepo_indexer.runs.collection import Inheritance, own_case
from grepo_indexer.runs.coverage_data.first_runs import FirstRuns
from grepo_indexer.runs.coverage_data.lines import FileLines
from grepo_indexer.runs.coverage_data.names import Contexts, match_files
from grepo_indexer.runs.coverage_data.versions import Versions, lead_over
from grepo_indexer.runs.recording import Recording
from grepo_indexer.runs.traces.store import UNKNOWN, UNNAMED

_SCHEMA = 7  # Since coverage.py 5.0.
_COMMAND = "COVERAGE_CORE=ctrace pytest --cov --cov-context=test"
_HOW = f"measure with `{_COMMAND}`, or set `dynamic_context = test_function`"


def read_coverage(file: Path, index: Index, snapshot: Snapshot) -> Recording:
    """`snapshot` has the code that was measured, with tests."""
    if not file.is_file():
        problem = "is not a file" if file.exists() else "does not exist"
        raise InputError(f"{file} {problem}: name coverage.py's data file, usually .coverage")
    try:
        with closing(sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro", uri=True)) as db:
            (schema,) = db.execute("SELECT version FROM coverage_schema").fetchone()
            if schema != _SCHEMA:
                raise InputError(
                    f"{file} has coverage.py's schema {schema}, and this grepo knows {_SCHEMA}: "
                    "measure with coverage.py 7, or upgrade grepo"
                )
            return _read(db, file, index, snapshot)
    except (sqlite3.Error, TypeError) as error:
        raise InputError(
            f"{file} is not a readable data file of coverage.py 5 or later ({error}): "
            "name the .coverage file, not a report"
        ) from error


def _read(db: sqlite3.Connection, file: Path, index: Index, snapshot: Snapshot) -> Recording:
    recording = Recording(snapshot.listing.commit, time.time())
    cases = _read_tests(db, file, snapshot, recording.notes)
    tests = {context: test for context, (test, _) in cases.items()}
    ran, recording.measured = _read_functions(db, file, index, snapshot, tests, recording.notes)
    inheritance = Inheritance(snapshot)
    for context, (test, case) in cases.items():
        if _is_only_case(snapshot, inheritance, test, case):
            case = own_case(test)
            recording.of_one_case.add(test)
        places = [place for place in ran.pop(context, ()) if place.path in recording.measured]
        calls = [recording.call(UNKNOWN, recording.function(place)) for place in places]
        recording.add(test, np.array(calls, np.int32), case=case, failed=None)
    if not recording.calls:
        raise InputError(
            f"no test in {file} ran a function of {index.repository.root}: "
            "check --repo, and the `source` that coverage.py measured"
        )
    return recording


def _is_only_case(snapshot: Snapshot, inheritance: Inheritance, test: Place, case: str) -> bool:
    if case == UNNAMED:  # Only an argument can bring it parameters.
        scope = snapshot.scope(node_of(snapshot, test) or 0)
        return not set(scope.parameters) - {"self"} and not inheritance.is_shared(test, ())
    return case == own_case(test) and not inheritance.is_shared(test, ())


def _read_functions(
    db: sqlite3.Connection,
    file: Path,
    index: Index,
    snapshot: Snapshot,
    tests: dict[int, Place],
    notes: list[str],
) -> tuple[dict[int, list[Place]], set[str]]:
    """What each context ran, and the files of which that can be believed."""
    measured = dict(db.execute("SELECT id, path FROM file"))
    paths = match_files(measured, snapshot.file_numbers)
    paths = {n: path for n, path in paths.items() if role_of(path) is not Role.TEST}
    texts = index.sources(snapshot, {*paths.values(), *(test.path for test in tests.values())})
    versions, first_runs = Versions(index.repository, snapshot.listing, file), FirstRuns()
    ran: dict[int, list[Place]] = {context: [] for context in tests}
    used, changed, rivals = set(), set(), []
    for number, path in paths.items():
        if path not in texts or not (rows := dict(_read_lines(db, number))):
            continue
        used.add(path)
        parsed = snapshot.files[snapshot.file_numbers[path]]
        lines = FileLines(parsed, texts[path])
        if versions.is_saved_since(path, measured[number]) or not lines.could_run(rows.values()):
            changed.add(path)
            continue
        first_runs.add(lines, rows)
        places = {name: Place(path, name) for name in parsed.names}
        for context in rows.keys() & tests.keys():
            ran[context] += map(places.__getitem__, lines.functions(rows[context]))
        is_here = versions.is_here(path, measured[number])
        rivals += [(path, rival, is_here) for rival in versions.rivals(path, lines, rows, tests)]

    @cache
    def text_of(place: Place) -> str:
        spans = snapshot.scope(node_of(snapshot, place) or 0).spans
        lines = texts.get(place.path, "").split("\n")
        return "\n".join(line for first, last in spans for line in lines[first - 1 : last])

    by_test: defaultdict[Place, set[Place]] = defaultdict(set)
    for context, test in tests.items():
        by_test[test].update(ran[context])
    doubted = set()
    for path, rival, is_here in rivals:
        if (lead := lead_over(rival, path, by_test, text_of)) < 0:
            changed.add(path)
        elif lead == 0 and not is_here:  # Here, the file's time speaks for it.
            doubted.add(path)
    notes += _left_out(file, used, changed, doubted - changed)
    if first_runs.are_all(by_test, text_of):
        raise InputError(
            f"{file} has each line only for the first test that ran it, as on Python 3.14 by "
            f"default: measure again with `{_COMMAND}`"
        )
    return ran, used - changed - doubted


def _left_out(file: Path, used: set[str], changed: set[str], doubted: set[str]) -> Iterator[str]:
    """Notes, or an error if they are most of the files."""
    problems = {}
    if changed:
        have = "have" if len(changed) > 1 else "has"
        problem = f"{_some(changed)} {have} changed since {file} was measured"
        problems[problem] = "measure again, or check out the code that was measured"
    if doubted:
        problem = f"{file} also fits another order of the functions in {_some(doubted)}"
        problems[problem] = "measure in this folder without `relative_files`, or run `grepo trace`"
    for problem, remedy in problems.items():
        if 2 * len(changed | doubted) > len(used):
            raise InputError(f"{problem}: {remedy}")
        yield f"{problem}, so its lines there are left out"


def _some(paths: set[str]) -> str:
    return min(paths) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")


def _read_tests(
    db: sqlite3.Connection, file: Path, snapshot: Snapshot, notes: list[str]
) -> dict[int, tuple[Place, str]]:
    """The test and the case of each context, by its id."""
    named = dict(db.execute("SELECT id, context FROM context WHERE context != ''"))
    if not named:
        raise InputError(f"{file} does not say which test ran what: {_HOW}")
    contexts = Contexts(snapshot)
    tests = {number: test for number, name in named.items() if (test := contexts.test(name))}
    others = sorted(name for number, name in named.items() if number not in tests)
    if not tests:
        raise InputError(
            f"no context in {file} names a test of this repository (one is {others[0]!r}): "
            f"check --repo, and {_HOW}"
        )
    static = {name.partition("|")[0] for number, name in named.items() if number in tests}
    if others := [name for name in others if name not in static]:
        notes.append(f"left out contexts that name no test, such as {others[0]!r}: {len(others):,}")
    return tests


def _read_lines(db: sqlite3.Connection, file: int) -> Iterator[tuple[int, Ints]]:
    """Each context, with the lines that it ran. A data file has either lines or arcs."""
    query = "SELECT context_id, numbits FROM line_bits WHERE file_id = ?"
    for context, numbits in db.execute(query, (file,)):
        bits = np.unpackbits(np.frombuffer(numbits, np.uint8), bitorder="little")
        yield context, np.flatnonzero(bits)
    # A negative end is the way out of a function.
    query = (
        "SELECT context_id, group_concat(tono) FROM arc WHERE file_id = ? AND tono > 0 GROUP BY 1"
    )
    for context, ends in db.execute(query, (file,)):
        yield context, np.array(ends.split(","), np.int64)
