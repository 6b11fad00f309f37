"""The GREPO paper's line of history: the longest path through the commits (Appendix D)."""

from functools import lru_cache

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.log import Clone, Step

_MOST_TIPS = 20


class LongestPaths:
    """A path ends at the commit that is asked for, so later commits cannot change it."""

    def __init__(self, repository: Repository, clone: Clone) -> None:
        self._repository, self._clone = repository, clone
        self._paths: dict[str, tuple[int, str]] = {}  # Each commit's length, and parent on it.
        self._tips: list[str] = []  # All their ancestors are known.

    def steps(self, commit: str, depth: int | None) -> list[Step]:
        """Newest first. Of parents with equally long paths, the first is taken."""
        if commit not in self._paths:
            self._read(commit)
        steps: list[Step] = []
        while commit and commit not in self._clone.edge and len(steps) != depth:
            steps.append(Step(commit, self._paths[commit][1]))
            commit = steps[-1].parent
        return steps

    def _read(self, commit: str) -> None:
        options = ("--parents", "--topo-order", "--reverse")
        known = (f"^{tip}" for tip in self._tips)
        listing = self._repository.git("rev-list", *options, commit, *known, "--")
        for child, *parents in map(str.split, listing.decode().splitlines()):
            best = max(parents, key=lambda parent: self._paths[parent][0], default="")
            self._paths[child] = (self._paths[best][0] + 1 if best else 0, best)
        self._tips = [*self._tips, commit][-_MOST_TIPS:]


@lru_cache(maxsize=4)
def longest_paths(repository: Repository, clone: Clone) -> LongestPaths:
    """Shared, since the first path needs the whole graph of commits."""
    return LongestPaths(repository, clone)
