"""Tasks from git history alone: a commit is the fix, and its message stands in for the issue."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import BlobReader, Repository
from grepo_indexer.languages import Role, language_of, role_of
from grepo_indexer.progress import Progress, silent
from grepo_training.tasks.fixes import Change, fingerprint, split_patches, task_id
from grepo_training.tasks.mining.commits import Commit, commits, hunks
from grepo_training.tasks.task import Task, check_repo_name, utc_date

_FEWEST_WORDS = 3
_MOST_BYTES = 1 << 20
# Signed-off-by: A <a@b.c>, Change-Id: I12ab, (cherry picked from commit 12ab)
_TRAILER = re.compile(
    r"^[ \t]*(?:(?:[a-z-]+-(?:by|id|revid|on|to)|cc|reviewers?|differential revision):"
    r"|\(cherry[ -]picked from ).*\n?",
    re.IGNORECASE | re.MULTILINE,
)
# Revert "Add x", DOC: reword, chore(deps): update, Fix a typo; but not "Release the lock on errors"
_CHORE = re.compile(
    r"^\W*(?:(?:revert|bump|fixup|squash|wip)\b|merge (?:branch|pull|remote)|"
    r"(?:prepare |start )?(?:release|version)(?: version)? v?\d|"
    r"(?:docs?|style|sty|chore|ci|build|bld|rel|tests?|tst)(?:\([^)]*\))?[:\]])"
    r"|\b(?:typos?|pre-commit|flake8|pep ?8|isort|pyupgrade|reformat\w*|docstrings?|copyright)\b",
    re.IGNORECASE,
)
# Fix the total, BUG: wrong sum, Avoid a crash on empty carts; but not "Add a prefix"
_FIX = re.compile(
    r"\b(?:(?:bug|hot)?fix(?:e[sd]|ing)?|bugs?|crash\w*|regressions?|broken|incorrect\w*|wrong"
    r"|(?:close|resolve)[sd]?:? #\d+)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Filters:
    limit: int
    max_files: int
    max_lines: int
    only_fixes: bool
    or_tested: bool = False  # With `only_fixes`: a commit that edits a test counts too.


def _name_of(path: Path, repository: Repository) -> str:
    """The name under which `--repos` would find it: `owner__name`, or `owner/name`."""
    # A link to the repository has the name that the user chose.
    folder = Path(os.path.abspath(path)) if path.resolve() == repository.root else repository.root
    folder = folder.parent if folder.name == ".git" else folder
    name = folder.name.removesuffix(".git")
    name = name.replace("__", "/", 1) if "__" in name else f"{folder.parent.name}/{name}"
    try:
        return check_repo_name(name)
    except InputError:
        raise InputError(f"{folder} gives no name like owner/name: pass --name") from None


def mine(
    path: Path, name: str | None, revision: str, filters: Filters, progress: Progress = silent
) -> tuple[list[Task], Counter[str]]:
    """The latest tasks, oldest first, and how many commits were skipped for each reason."""
    repository = Repository.find(path)
    start = repository.resolve(revision)
    name = check_repo_name(name) if name else _name_of(path, repository)
    tasks: dict[bytes, Task] = {}
    skipped: Counter[str] = Counter()
    with repository.blobs() as blobs:
        for commit in commits(repository, start):
            outcome = _task(name, commit, blobs, filters)
            if isinstance(outcome, str):
                skipped[outcome] += 1
                continue
            if tasks.pop(key := fingerprint(outcome), None):
                skipped["repeats an earlier fix"] += 1
            tasks[key] = outcome
            progress(name, len(tasks), filters.limit)
            if len(tasks) == filters.limit:
                break
    return list(reversed(tasks.values())), skipped


def _task(name: str, commit: Commit, blobs: BlobReader, filters: Filters) -> Task | str:
    """The task, or why there is none."""
    subject, _, body = commit.message.replace("\r\n", "\n").strip().partition("\n")
    body = _TRAILER.sub("", body).rstrip()
    text = f"{subject}\n{body}".strip()
    if reason := _unfit_message(commit, subject, text, filters) or _unfit_files(commit, filters):
        return reason
    changes = []
    for edit in commit.edits:
        old, new = (blobs.read(blob, _MOST_BYTES) if blob else b"" for blob in (edit.old, edit.new))
        if old is None or new is None:
            return "a file is missing from this clone"
        if b"\0" in old or b"\0" in new:
            continue
        if _MOST_BYTES in (len(old), len(new)):
            return "too large"
        if (diff := hunks(old, new)) or not (edit.old and edit.new):
            changes.append(Change(edit.old and edit.path, edit.new and edit.path, diff))
    if sum(c.hunks.count("\n+") + c.hunks.count("\n-") for c in changes) > filters.max_lines:
        return "too large"
    patch, test_patch = split_patches(changes)
    return Task(
        instance_id=task_id(name, commit.id[:12]),
        repo=name,
        base_commit=commit.parent,
        problem_statement=text,
        patch=patch,
        test_patch=test_patch,
        created_at=utc_date(commit.time),
        title_only=not body,
        whole_fix=True,
        mined=True,
    )


def _unfit_message(commit: Commit, subject: str, text: str, filters: Filters) -> str | None:
    if "[bot]" in commit.author or _CHORE.search(subject):
        return "a chore"
    if sum(any(map(str.isalpha, word)) for word in text.split()) < _FEWEST_WORDS:
        return "its message is too short"
    if filters.or_tested and any(role_of(edit.path) is Role.TEST for edit in commit.edits):
        return None
    return "tells of no fix" if filters.only_fixes and not _FIX.search(text) else None


def _unfit_files(commit: Commit, filters: Filters) -> str | None:
    existing = [edit for edit in commit.edits if edit.old and language_of(edit.path)]
    if not any(role_of(edit.path) is Role.SOURCE for edit in existing):
        return "edits no source that is read"
    if any(edit.new is None for edit in existing):
        # Every function in it would be a label.
        return "moves or deletes a source file"
    return "too large" if len(commit.edits) > filters.max_files else None
