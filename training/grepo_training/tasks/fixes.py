"""What every source does to a fix: per-file hunks become a task's two patches."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from grepo_indexer.languages import (
    Role,
    role_of,
)
from grepo_training.tasks.task import Task

_NEEDS_QUOTES = re.compile(r'[\x00-\x1f"\\\x7f\ud800-\udfff]')


@dataclass(frozen=True, slots=True)
class Change:
    old_path: str | None  # None for a new file.
    new_path: str | None  # None for a deleted file.
    hunks: str  # From the first `@@` on, as GitHub gives them. Empty if no line changes.
    is_copy: bool = False

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""

    def diff(self) -> str:
        """As `git diff` writes it, so that `git apply` takes it."""
        old, new = _quoted(f"a/{self.old_path or self.path}"), _quoted(f"b/{self.path}")
        lines = [f"diff --git {old} {new}"]
        if self.old_path is None:
            old = "/dev/null"
            lines.append("new file mode 100644")
        elif self.new_path is None:
            new = "/dev/null"
            lines.append("deleted file mode 100644")
        elif self.old_path != self.new_path:
            verb = "copy" if self.is_copy else "rename"
            lines += [f"{verb} from {_quoted(self.old_path)}", f"{verb} to {_quoted(self.path)}"]
        if self.hunks:
            lines += [f"--- {old}", f"+++ {new}", self.hunks.removesuffix("\n")]
        return "\n".join(lines) + "\n"


def split_patches(changes: Iterable[Change]) -> tuple[str, str]:
    """The patch and the test patch."""
    patch: list[str] = []
    test_patch: list[str] = []
    for change in changes:
        # Labels go by the path before the fix.
        is_test = role_of(change.old_path or change.path) is Role.TEST
        (test_patch if is_test else patch).append(change.diff())
    return "".join(patch), "".join(test_patch)


def issue_text(issues: Iterable[Mapping[str, Any]]) -> str:
    """Titles and first posts, and nothing else that was said."""
    parts = ((issue.get(field) or "").strip() for issue in issues for field in ("title", "body"))
    return "\n\n".join(filter(None, parts))


def is_title_only(issues: Iterable[Mapping[str, Any]]) -> bool:
    return not any((issue.get("body") or "").strip() for issue in issues)


def task_id(repo: str, suffix: int | str) -> str:
    return f"{repo.replace('/', '__')}-{suffix}"


def fingerprint(task: Task) -> bytes:
    """Equal for a fix and its backport, whose line numbers and context may differ."""
    lines = (task.patch + task.test_patch).split("\n")
    edits = "\n".join(line for line in lines if line.startswith(("+", "-")))
    text = f"{task.problem_statement}\0{edits}"
    return hashlib.sha256(text.encode(errors="backslashreplace")).digest()


def _quoted(path: str) -> str:
    if not _NEEDS_QUOTES.search(path):
        return path
    octets = os.fsencode(path)
    plain = (chr(c) if 32 <= c < 127 and c not in b'"\\' else f"\\{c:03o}" for c in octets)
    return f'"{"".join(plain)}"'
