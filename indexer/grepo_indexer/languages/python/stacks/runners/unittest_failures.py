"""The failures that unittest prints, and the runners that are built on it."""

import re
from collections.abc import Iterator

from grepo_indexer.languages.python.stacks.runners.errors import error_in
from grepo_indexer.languages.stacks import FENCE, ReportedFailure

# "ERROR: test_empty (pkg.tests.Reader.test_empty) [message] (size=1)"; xmlrunner adds "[0.002s]"
_HEADING = re.compile(r"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]++s\])?: (.*)")
# Django's parallel runner, when it cannot send an error from its worker. The error comes next.
_UNSENT = re.compile(r"\w++ \([\w.]++\) failed:$")
_DESCRIPTION = re.compile(r"([\w.]++)(?: \(([\w.]++)\)|$)")
_THICK_RULE, _THIN_RULE = "=" * 20, "-" * 20
_TOTALS = re.compile(r"Ran \d++ tests? in |Slowest test durations$")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")
NOT_IMPORTED = "unittest.loader._FailedTest"


def unittest_failures(lines: list[str]) -> Iterator[tuple[int, ReportedFailure]]:
    """Each with the number of its line."""
    starts = [number for number in range(len(lines)) if _is_heading(lines, number)]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=False):
        end = next((at for at in range(start, end) if _is_past(lines[at])), end)
        body = [line for line in lines[start + 1 : end] if not _is_rule(line)]
        if heading := _HEADING.match(lines[start]):
            description, error = heading[2], error_in(body) or heading[1].capitalize()
        else:
            description, error = lines[start], next(filter(None, body), "")
        test, subtest = label(description.removesuffix(" failed:"))
        if test:
            yield start, ReportedFailure.of(test, error, [*filter(None, [subtest]), *body])


def label(description: str) -> tuple[str, str]:
    """What the runner takes, and a subtest's words. Python 3.11 began to repeat the name."""
    if not (found := _DESCRIPTION.match(description)):
        return "", ""
    name, owner, subtest = found[1], found[2], description[found.end() :].strip()
    if not owner or owner.startswith(NOT_IMPORTED):
        return name, subtest
    is_whole = name in _FIXTURES or owner.endswith(f".{name}")
    return (owner if is_whole else f"{owner}.{name}").removeprefix("__main__."), subtest


def _is_heading(lines: list[str], number: int) -> bool:
    """A logger writes "ERROR: …" too, but between no rules. A docstring's line may come first."""
    if not (found := _HEADING.match(lines[number])):
        return bool(_UNSENT.match(lines[number]))
    return (
        found[1] == "UNEXPECTED SUCCESS"
        or (number > 0 and lines[number - 1].startswith(_THICK_RULE))
        or (
            found[2].endswith((")", "]"))
            and any(line.startswith(_THIN_RULE) for line in lines[number + 1 : number + 3])
        )
    )


def _is_rule(line: str) -> bool:
    return line.startswith((_THICK_RULE, _THIN_RULE)) and not line.strip("=-")


def _is_past(line: str) -> bool:
    return bool(_TOTALS.match(line) or (FENCE.match(line) and line[0] != " "))
