"""Groups of failures, in brief: the reply's own results have the code and the reasons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grepo.mcp.answers.budget import Cut
from grepo_model.results import FailureGroup

MOST_NAMED = 3  # Of a group's tests, and of its suspects.


@dataclass(frozen=True, slots=True)
class Suspect:
    """A result, by its place and its most relevant line."""

    path: str
    name: str
    line: int
    score: float


@dataclass(frozen=True, slots=True)
class Cause:
    """Failures that seem to have one cause, and its best suspects."""

    tests: tuple[str, ...]
    more_tests: int
    message: str
    results: tuple[Suspect, ...]


def in_brief(group: FailureGroup, tests: int, suspects: int, cut: Cut) -> Cause:
    named = tuple(map(cut.name, group.tests[:tests]))
    results = tuple(
        Suspect(cut.name(it.path), cut.name(it.name), (*it.focus_lines, it.start_line)[0], it.score)
        for it in group.results[:suspects]
    )
    return Cause(named, len(group.tests) - len(named), cut.line(group.message), results)


def cause_lines(causes: Sequence[Cause], total: int) -> Iterator[str]:
    """The suspects of a lone cause are the results that follow it."""
    for number, cause in enumerate(causes, 1):
        if total > 1:
            yield from ("", f"Cause {number} of {total}: {cause.message}".removesuffix(": "))
        elif cause.message:
            yield f"Error: {cause.message}"
        if cause.tests:
            more = f" and {cause.more_tests:,} more" if cause.more_tests else ""
            yield f"Failed: {', '.join(cause.tests)}{more}"
        if total > 1 and cause.results:
            yield "Best suspects: " + ", ".join(map(_described, cause.results))


def _described(suspect: Suspect) -> str:
    symbol = f"{suspect.path}::{suspect.name}".removesuffix("::")
    return f"{symbol} (line {suspect.line}, score {suspect.score:.3f})"
