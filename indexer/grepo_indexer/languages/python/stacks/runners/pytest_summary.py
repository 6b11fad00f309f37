"""The lines in which pytest names a failing test, and the headings that they go with."""

import re
from itertools import islice
from typing import NamedTuple

# FAILED tests/test_io.py::TestReader::test_empty[x] - KeyError: 'size'
# SUBFAILED[message] (size=1) tests/test_io.py::test_sizes
_ENTRY = re.compile(
    r"(?:(?P<outcome>FAILED|ERROR) (?P<path>[^\s:][^:]{0,300}?)(?=::| - |$)"
    r"|SUBFAIL(?:ED)?(?P<subtest>[\[(].{0,300}?[\])])? (?P<own_path>[^\s:]{1,300}+)(?=::))"
    r"(?P<names>(?:::[^\s:\[@]++)*+)"
)
# "tests/test_io.py::test_empty FAILED [ 50%]", and xdist's "[gw0] [ 50%] FAILED tests/…"
_PROGRESS = re.compile(r"([^\s:]++::.*?)(?: <- \S++)? (FAILED|ERROR)(?: ++\[[ \d%/]++\])?$")
_WORKER = re.compile(r"\[gw\d++\] (?:\[[ \d%/]++\] )?")
_END_OF_PARAMETERS = re.compile(r"\](?=(?:@[\w-]{1,100}+)?(?: - |$))")
_MOST_READINGS = 8
_HEADING = re.compile(r"(ERROR) (?:at \w++ of|(collecting)) |\[doctest\] |")


class Key(NamedTuple):
    """What a section's heading and its line of the summary have in common."""

    is_error: bool
    name: str  # TestReader.test_empty[x]; or a file's, if it could not be collected.


class Entry(NamedTuple):
    line: int
    file_name: str
    # The test and its message, in each way to part them, the likeliest first: `a[b] - c] - d`.
    readings: dict[Key, tuple[str, str]]


def key_of(title: str) -> Key:
    found = _HEADING.match(title)
    assert found is not None
    name = title[found.end() :]
    return Key(bool(found[1]), _file_name(name) if found[2] else name)


def entry_in(line: str, number: int, *, in_summary: bool) -> Entry | None:
    if not (found := _ENTRY.match(line)):
        return None
    path, names, rest = found["path"] or found["own_path"], found["names"], line[found.end() :]
    if not in_summary and not (path.endswith(".py") and (names or " " not in path)):
        return None
    if not names and found["outcome"] != "ERROR":
        return None
    ends = [0]
    if rest.startswith("["):
        ends = [end.end() for end in islice(_END_OF_PARAMETERS.finditer(rest), _MOST_READINGS)]
        ends.sort(key=lambda end: rest.count("[", 0, end) != rest.count("]", 0, end))
    name = names[2:].replace("::", ".") or _file_name(path)
    subtest = f" {found['subtest']}" if found["subtest"] else ""
    readings = {
        Key(found["outcome"] == "ERROR", name + rest[:end] + subtest): (
            path + names + rest[:end],
            rest[end:].partition(" - ")[2],
        )
        for end in ends or [len(rest)]
    }
    return Entry(number, _file_name(path), readings)


def progress_in(line: str, number: int) -> Entry | None:
    if worker := _WORKER.match(line):
        return entry_in(line[worker.end() :], number, in_summary=False)
    found = _PROGRESS.match(line)
    return entry_in(f"{found[2]} {found[1]}", number, in_summary=False) if found else None


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
