"""The wording for a result that has changed since a good revision, or the issue's version.

`likeness` says how much each commit's message is like the issue, by age.
"""

from dataclasses import replace

from grepo_indexer.arrays import Floats
from grepo_indexer.history.commits.messages import Commit
from grepo_indexer.history.timeline import BULK
from grepo_model.results import Localization
from grepo_model.retrieval.past.changes_since import ChangesSince
from grepo_model.retrieval.past.query_history import QueryHistory

_ID_LENGTH = 12
_SUBJECT_LENGTH = 72
_MOST_ALIKE = 0.99
_FIXED = "it may be fixed already"


def reason(history: QueryHistory, node: int, likeness: Floats) -> str | None:
    if not (since := history.good):
        return of_recent_work(history, node)
    if not history.given and not since.has_changed(node):
        return None
    if history.given and node not in since.changed:
        return f"its file has changed since {since.revision.name}" if node in since.unsure else None
    if commit := _likeliest(since, node, likeness):
        return changed_in(since, commit, len(since.ages(node)))
    return changed_since(since) + (", and not committed yet" if since.is_dirty(node) else "")


def changed_since(since: ChangesSince) -> str:
    return f"changed since {since.revision.name}"


def changed_in(since: ChangesSince, commit: Commit, count: int) -> str:
    several = f"{count} commits, such as " if count > 1 else ""
    return f"{changed_since(since)} in {several}{named(commit)}"


def of_recent_work(history: QueryHistory, node: int) -> str | None:
    uncommitted, branch = history.recent
    if node in uncommitted:
        return "changed, and not committed yet"
    if not branch or node not in branch.changed:
        return None
    ages = branch.ages(node).tolist()
    if not ages:
        return changed_since(branch)
    return f"changed lately, in {named(branch.timeline.commit(ages[0]))}"


def notes(history: QueryHistory, nodes: list[int], likeness: Floats) -> list[str]:
    good, found = history.given, []
    if good and good.unsure:
        found.append(
            f"this partial clone lacks files of {good.revision.name}, "
            "so all functions of those that differ rise"
        )
    elif good and not good.changed:
        found.append(f"no function was added or edited since {good.revision.name}")
    return found + [note for first in nodes[:1] if (note := _likely_fix(history, first, likeness))]


def _likely_fix(history: QueryHistory, node: int, likeness: Floats) -> str | None:
    """A focused commit has written the node since, and no other message is as like the issue."""
    timeline = history.timeline
    ages = [age for age in timeline.edits(node) if timeline.window.sizes[age] <= BULK]
    ages = [age for age in ages if likeness[age] >= _MOST_ALIKE]
    if not ages or not (since := history.reported()):
        return None
    if ages[0] not in since.ages(node) or not since.has_changed(node):
        return None
    name, fix = timeline.snapshot.names[node], named(timeline.commit(ages[0]))
    return f"{_FIXED}: {name} has changed since {since.revision.name}, in {fix}"


def either_cause_or_fix(found: Localization, history: QueryHistory) -> Localization:
    """A late commit whose message is like the issue looks like both. An answer says only one."""
    if not (found.show_commits and found.commits):
        return found
    cause = found.commits[0].id[:_ID_LENGTH]
    fixed = [note for note in found.notes if note.startswith(_FIXED) and f", in {cause}" in note]
    if not fixed or not (reported := history.reported()):
        return found
    good, failing = history.good, reported.revision
    if good and good.revision.distance > failing.distance:  # It broke between the two.
        return replace(found, commits=found.commits[1:])
    notes = tuple(note for note in found.notes if note not in fixed)
    if history.given:
        return replace(found, notes=notes)
    # "Since 2.1" may name the last release that worked, and "2.1" the one being developed.
    doubt = f"the first commit came after {failing.name}: if that had the bug, it may be the fix"
    return replace(found, notes=(*notes, doubt))


def named(commit: Commit) -> str:
    subject = commit.subject
    if len(subject) > _SUBJECT_LENGTH:
        subject = subject[: _SUBJECT_LENGTH - 1] + "…"
    return f"{commit.id[:_ID_LENGTH]} ({subject})" if subject else commit.id[:_ID_LENGTH]


def _likeliest(since: ChangesSince, node: int, likeness: Floats) -> Commit | None:
    """A focused commit before a bulk one; then the most like the issue; then the newest."""

    def merit(age: int) -> tuple[bool, float]:
        return since.timeline.window.sizes[age] <= BULK, likeness[age] if age < len(likeness) else 0

    ages = since.ages(node).tolist()
    return since.timeline.commit(max(ages, key=merit)) if ages else None
