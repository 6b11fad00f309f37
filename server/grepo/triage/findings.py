"""What is kept of each answer, and how those are grouped. It is small, as there are thousands."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Self, TypeVar

from grepo.triage.backlog.rows import BadRow, Issue
from grepo_model.results import Localization, Result

SURE = 0.35  # For the best score. Below it, the first suspect is wrong four times in five.
# In notes. One rare word can make a guess score high.
_DOUBTS = ("little to go on", "guesses", "probably not in what was searched")
_FIXED = "may be fixed already"
_Key = TypeVar("_Key", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Suspect:
    path: str
    name: str
    line: int  # The first to read.
    start_line: int
    score: float
    reason: str

    @classmethod
    def of(cls, result: Result) -> Self:
        line = result.focus_lines[0] if result.focus_lines else result.start_line
        reason = result.reasons[0].text if result.reasons else ""
        return cls(result.path, result.name, line, result.start_line, result.score, reason)


@dataclass(frozen=True, slots=True, eq=False)
class Finding:
    number: int  # How many came before it.
    issue: Issue
    suspects: tuple[Suspect, ...]
    is_sure: bool
    owners: tuple[str, ...]  # Of the first suspect, if it is sure.
    original: "Finding | None"  # The earlier issue that it likely repeats.
    notes: tuple[str, ...]

    @property
    def sign_of_fix(self) -> str | None:
        """What has changed since the issue's version, if that looks like its fix."""
        return next((note.partition(": ")[2] for note in self.notes if _FIXED in note), None)


def is_sure(answer: Localization, least: float = SURE) -> bool:
    is_doubted = any(doubt in note for note in answer.notes for doubt in _DOUBTS)
    return bool(answer.results) and answer.results[0].score >= least and not is_doubted


@dataclass(slots=True)
class Findings:
    answered: list[Finding] = field(default_factory=list)
    bad_rows: list[BadRow] = field(default_factory=list)
    commit: str | None = None

    @property
    def sure(self) -> list[Finding]:
        return [finding for finding in self.answered if finding.is_sure]

    @property
    def unsure(self) -> list[Finding]:
        return [finding for finding in self.answered if not finding.is_sure]

    def duplicates(self) -> list[list[Finding]]:
        return _several(_grouped(self.answered, lambda it: [it.original or it]))

    def hot_spots(self) -> list[list[Finding]]:
        """Sure issues with one first suspect."""
        return _several(
            _grouped(self.sure, lambda it: [(it.suspects[0].path, it.suspects[0].name)])
        )

    def hot_files(self) -> list[list[Finding]]:
        return _several(_grouped(self.sure, lambda it: [it.suspects[0].path]))

    def by_owner(self) -> dict[tuple[str, ...], list[Finding]]:
        return _grouped(self.sure, lambda it: [it.owners])

    def common_notes(self) -> list[str]:
        """Those of every answer, which are about the repository. Of a few, that cannot be told."""
        if len(self.answered) < 3:
            return []
        return [n for n in self.answered[0].notes if all(n in it.notes for it in self.answered)]


def _grouped(
    findings: Iterable[Finding], keys: Callable[[Finding], Iterable[_Key]]
) -> dict[_Key, list[Finding]]:
    """The largest group comes first."""
    groups = defaultdict(list)
    for finding in findings:
        for key in keys(finding):
            groups[key].append(finding)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _several(groups: dict[_Key, list[Finding]]) -> list[list[Finding]]:
    return [group for group in groups.values() if len(group) > 1]
