"""Pairs the sections of a session of pytest with the tests that its summary names."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from grepo_indexer.languages.python.stacks.frames import frames_in
from grepo_indexer.languages.python.stacks.runners.errors import (
    FOR_SUBTESTS,
    before_output,
    error_in,
)
from grepo_indexer.languages.python.stacks.runners.pytest_sessions import (
    CRASH,
    ERRORS,
    FAILURES,
    Section,
    Session,
)
from grepo_indexer.languages.python.stacks.runners.pytest_summary import Key
from grepo_indexer.languages.stacks import ReportedFailure

# TestReader.test_empty[x], test_sizes [message] (size=1), and SymPy's pkg/test_io.py:test_empty
_NAME = re.compile(r"(?:([^\s:\[]++):)?([\w.]++)(\[.*\]$|\[.*?\]|)(?: \[| \(\w++=|$)")
_TEST_FILE = re.compile(r"(?:^|/)(?:test[^/]{0,200}|[^/]{1,200}_test)\.py$")
_WORKER = re.compile(r"\[gw\d++\] \w++ -- Python ")
_COLLECTING = "ERROR collecting "
_PLACES_TRIED = 3


@dataclass(frozen=True, slots=True)
class _Named:
    line: int
    key: Key
    test: str
    message: str  # Cut to the terminal's width, or left out.


def pytest_failures(session: Session, lines: list[str]) -> list[tuple[int, ReportedFailure]]:
    """Each with the number of its line."""
    named = _named(session)
    found = [*_of_sections(session, named, lines), *_of_places(session, named, lines)]
    told = {(failure.test, is_error) for _, is_error, failure in found}
    found += [
        (it.line, it.key.is_error, ReportedFailure.of(it.test, it.message, ()))
        for it in named
        if (it.test, it.key.is_error) not in told
    ]
    return [(line, it) for line, _, it in found if not FOR_SUBTESTS.match(it.message)]


def _named(session: Session) -> list[_Named]:
    """`-r` may keep failures or errors out of the summary, and then the lines of -v will do."""
    headed = {section.key for section in session.sections}
    found: list[_Named] = []
    for entries in (session.summary, session.progress):
        known = {it.key.is_error for it in found}
        for entry in entries:
            key = min(entry.readings, key=lambda key: key not in headed)
            if key.is_error not in known:
                found.append(_Named(entry.line, key, *entry.readings[key]))
    return found


def _of_sections(
    session: Session, named: list[_Named], lines: list[str]
) -> Iterator[tuple[int, bool, ReportedFailure]]:
    waiting: defaultdict[Key, deque[_Named]] = defaultdict(deque)  # Two files may share a name.
    for it in named:
        waiting[it.key].append(it)
    kept: list[tuple[Section, str, str, list[str]]] = []
    for section in session.sections:
        if not section.title or section.banner not in (FAILURES, ERRORS, ""):
            continue
        body = [line for line in lines[section.start : section.end] if not _WORKER.match(line)]
        error = error_in(body)
        if waiting[section.key]:
            it = waiting[section.key].popleft()
            kept.append((section, it.test, error or it.message or _first(body), body))
        elif error and (section.banner or section.key.is_error or _NAME.match(section.key.name)):
            kept.append((section, _test_of(section, body, session.root), error, body))
        elif section.banner and not named:
            kept.append((section, _test_of(section, body, session.root), _first(body), body))
        elif section.banner and kept:  # The test before printed this heading itself.
            kept[-1][3].extend([section.title, *body])
    for section, test, error, body in kept:
        yield section.start, section.key.is_error, ReportedFailure.of(test, error, body)


def _of_places(
    session: Session, named: list[_Named], lines: list[str]
) -> Iterator[tuple[int, bool, ReportedFailure]]:
    """--tb=line names no test. Its places come in the summary's order, but not all have one."""
    places = deque(
        (section, crash[1])
        for section in session.sections
        if not section.title and (crash := CRASH.match(lines[section.end - 1]))
    )
    failed = [it for it in named if not it.key.is_error and not FOR_SUBTESTS.match(it.message)]
    is_one_each = len(places) == len(failed)
    pairs = [] if failed else [("", place) for place in places]
    for it in failed:
        start = "" if is_one_each else it.message.removesuffix("...")
        for skipped, (_, error) in enumerate(islice(places, _PLACES_TRIED)):
            if error.startswith(start):
                pairs.append((it.test, [places.popleft() for _ in range(skipped + 1)][-1]))
                break
    for test, (section, error) in pairs:
        body = lines[section.start : section.end]
        yield section.start, False, ReportedFailure.of(test, error, body)


def _test_of(section: Section, body: list[str], root: str) -> str:
    """Without a summary. If no frame is in the test's file, only its name is known."""
    if section.title.startswith(_COLLECTING):
        return section.title.removeprefix(_COLLECTING)
    if not (found := _NAME.match(section.key.name)) or section.title.startswith("[doctest]"):
        return section.key.name
    path, names = found[1], found[2].split(".")
    if not path:
        frames = [frame for line in before_output(body) for frame in frames_in(line)[0]]
        paths = [frame.path for frame in frames if _TEST_FILE.search(frame.path)]
        paths += [frame.path for frame in frames if frame.function == names[-1]]
        path = "".join(paths[:1]).removeprefix(root)
    return "::".join(filter(None, (path, *names))) + found[3]


def _first(body: list[str]) -> str:
    return next(filter(None, before_output(body)), "")
