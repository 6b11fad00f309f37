"""Where the work in hand began: the commit from which this branch left the project's trunk."""

import os

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.releases import Revision

_TRUNKS = ("main", "master", "trunk", "develop")
_LONGEST = 100  # A branch of more commits is a line of its own, such as a release's.


def branch_point(repository: Repository, commit: str) -> Revision | None:
    """None if the commit is on the trunk. With no trunk to compare, the last commit is the work."""
    patterns = [f"refs/remotes/*/{name}" for name in ("HEAD", *_TRUNKS)]
    patterns += [f"refs/heads/{name}" for name in _TRUNKS]
    listing = repository.git("for-each-ref", "--format=%(HEAD)%(objectname)", *patterns)
    trunks = [line[1:] for line in os.fsdecode(listing).splitlines() if line[0] != "*"]
    most = f"--max-count={_LONGEST + 1 if trunks else 1}"
    lines = repository.git(
        "rev-list", "--first-parent", "--parents", most, commit, "--not", *trunks, "--tags", "--"
    ).splitlines()
    if not 0 < len(lines) <= _LONGEST or len(oldest := lines[-1].decode().split()) < 2:
        return None
    return Revision(oldest[1][:12], oldest[1], len(lines))
