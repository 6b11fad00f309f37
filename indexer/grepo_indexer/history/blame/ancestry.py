"""The commits before a given one, those inside merged branches too, in the order they landed."""

from typing import NamedTuple

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.log import Clone, Step

_MOST_COMMITS = 5_000
_MOST_SINCE_GOOD = 20_000


class Landed(NamedTuple):
    """A commit that is no merge. Its age and time are those of the merge that brought it in."""

    step: Step
    age: int  # On the line of first parents: 0 for the newest.
    time: int


class Ancestry(NamedTuple):
    commits: list[Landed]  # The last to land first, and each before its parent.
    times: list[int]  # Of the line of first parents, by age.
    is_shallow: bool  # Whether it ends at the edge of a shallow clone.


def read_ancestry(repository: Repository, clone: Clone, newest: str, good: str | None) -> Ancestry:
    """Without the commits that `good` has."""
    most = _MOST_SINCE_GOOD if good else _MOST_COMMITS
    options = ("--timestamp", "--parents", f"--max-count={most}")
    listing = repository.git("rev-list", *options, newest, *([f"^{good}"] if good else []), "--")
    rows = map(str.split, listing.decode().splitlines())
    waiting = {commit: (int(time), parents) for time, commit, *parents in rows}
    is_shallow = not clone.edge.isdisjoint(waiting)
    line = []
    while newest in waiting:
        line.append(newest)
        newest = "".join(waiting[newest][1][:1])
    times = [waiting[commit][0] for commit in line]
    commits = []
    for age in reversed(range(len(line))):
        stack = [line[age]]
        while stack:
            if stack[-1] not in waiting:
                stack.pop()
            elif unseen := [parent for parent in waiting[stack[-1]][1] if parent in waiting]:
                stack.append(unseen[0])
            elif len(parents := waiting.pop(stack[-1])[1]) < 2 and stack[-1] not in clone.edge:
                commits.append(Landed(Step(stack[-1], "".join(parents)), age, times[age]))
    return Ancestry(commits[::-1], times, is_shallow)
