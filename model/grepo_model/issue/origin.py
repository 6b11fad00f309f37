"""Whether a traceback is from this very checkout, and so of the code as it is now."""

from pathlib import Path

from grepo_model.issue.reader import Issue


def is_from_here(issue: Issue, root: Path) -> bool:
    here = f"{root.as_posix()}/"
    return any(frame.path.startswith(here) for frames in issue.tracebacks for frame in frames)
