"""What commits say, and which commits each merge brought in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.log import Step

_LONGEST_MESSAGE = 4000
_MOST_MERGED = 100
_LAST_SECOND = 253_402_300_799  # Of the year 9999. Git takes any number.


@dataclass(frozen=True, slots=True)
class Commit:
    id: str
    time: int  # When it was committed, in seconds since 1970.
    message: str
    merged: tuple[tuple[str, str], ...] = ()  # The id and message of those it brought in.

    @property
    def date(self) -> str:
        """As 2026-03-02, in UTC."""
        return datetime.fromtimestamp(min(self.time, _LAST_SECOND), UTC).date().isoformat()

    @property
    def subject(self) -> str:
        """A merge's own first line seldom says what changed. Its next, or its only commit, does."""
        lines = [line.strip() for line in self.message.split("\n") if line.strip()] or [""]
        if not self.merged or not lines[0].startswith("Merge "):
            return lines[0]
        if len(lines) > 1 and not lines[1].startswith(("#", "*", "Conflicts:")):
            return lines[1]
        return self.merged[0][1].partition("\n")[0] if len(self.merged) == 1 else lines[0]


class Messages:
    """For one line of commits, read from its newest back."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._merged: dict[Step, list[str]] = {}

    def read(self, steps: Sequence[Step]) -> dict[str, Commit]:
        own = self._texts(step.commit for step in steps)
        merged = {}
        for step in steps:
            if own[step.commit][2]:
                if step not in self._merged:
                    self._merged = self._brought_in(step.commit, dict(steps))
                merged[step.commit] = self._merged[step]
        others = self._texts(commit for found in merged.values() for commit in found)
        return {
            commit: Commit(
                commit,
                time,
                message,
                tuple((other, others[other][1]) for other in merged.get(commit, ())),
            )
            for commit, (time, message, _) in own.items()
        }

    def read_alone(self, commits: Iterable[str]) -> dict[str, Commit]:
        """Of any commits, without what they brought in."""
        texts = self._texts(commits)
        return {commit: Commit(commit, *text[:2]) for commit, text in texts.items()}

    def _texts(self, commits: Iterable[str]) -> dict[str, tuple[int, str, bool]]:
        """The time and message of each, and whether it is a merge."""
        named = "".join(f"{commit}\n" for commit in commits).encode()
        if not named:
            return {}
        options = ("--no-walk", "--stdin", "--encoding=UTF-8")
        form = "--format=%x00%H%x00%P%x00%ct%x00%B%x00"
        listing = self._repository.git("rev-list", *options, form, given=named)
        fields = listing.decode(errors="replace").split("\0")
        return {
            commit: (int(time or 0), message.strip()[:_LONGEST_MESSAGE], " " in parents)
            for commit, parents, time, message in zip(
                *(fields[n::5] for n in range(1, 5)), strict=True
            )
        }

    def _brought_in(self, newest: str, taken: dict[str, str]) -> dict[Step, list[str]]:
        """By each merge on the line, newest first. The line takes these parents, or the first.

        The whole graph is read, because git cuts a range such as `a..b` short by commit dates,
        and gets it wrong when a clock was.
        """
        listing = self._repository.git("rev-list", "--timestamp", "--parents", newest, "--")
        rows = map(str.split, listing.decode().splitlines())
        waiting = {commit: (int(time), parents) for time, commit, *parents in rows}
        line = [newest]
        while parents := waiting[line[-1]][1]:
            line.append(taken.get(line[-1], parents[0]))
        merged = {}
        # What an older commit reached, a newer one did not bring in.
        for step in reversed(list(map(Step, line, [*line[1:], ""]))):
            parents = waiting.pop(step.commit)[1]
            if len(parents) > 1:
                found = []
                for parent in parents:
                    if reached := waiting.pop(parent, None):
                        found.append((reached[0], parent))
                        parents += reached[1]
                found.sort(key=lambda other: -other[0])
                merged[step] = [other for _, other in found[:_MOST_MERGED]]
        return merged
