"""Whether a text tells of a failure here and now, and so of the code as it is."""

from pathlib import Path

from grepo_indexer.languages.stacks import FENCE
from grepo_model.issue.reader import Issue


def is_from_here(issue: Issue, is_log: bool, root: Path) -> bool:
    """A traceback in this very checkout is, and so is a runner's log that no report quotes."""
    here = f"{root.as_posix()}/"
    if any(frame.path.startswith(here) for frames in issue.tracebacks for frame in frames):
        return True
    return is_log and not any(map(FENCE.match, issue.text.split("\n")))
