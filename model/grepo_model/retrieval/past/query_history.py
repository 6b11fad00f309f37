"""What came before a snapshot, as far as one query needs it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.history.timeline import Timeline
from grepo_indexer.progress import Progress
from grepo_model.issue.reader import Issue
from grepo_model.issue.versions import versions_in
from grepo_model.retrieval.past.changes_since import ChangesSince
from grepo_model.retrieval.past.recent_work import RecentWork
from grepo_model.retrieval.past.releases import named_releases


@dataclass(frozen=True)
class QueryHistory:
    timeline: Timeline  # Of the model's window, or empty.
    good: ChangesSince | None = None  # A revision without the bug.
    is_good_given: bool = False  # By the caller, not by the issue.
    # The version in which the issue saw the bug. It takes runs of git, and is seldom needed.
    reported: Callable[[], ChangesSince | None] = lambda: None
    notes: tuple[str, ...] = ()
    recent: RecentWork = field(default_factory=RecentWork)  # Only for a failure here and now.

    @property
    def given(self) -> ChangesSince | None:
        """Only the caller's good revision changes the ranking."""
        return self.good if self.is_good_given else None


def read_history(
    history: History,
    snapshot: Snapshot,
    issue: Issue,
    good_name: str | None,
    window: int,
    progress: Progress,
    *,
    wait: bool,
) -> QueryHistory:
    commit = snapshot.listing.commit
    given = None if good_name is None else history.revision(good_name, commit)
    timeline, notes = window_of(history, snapshot, window, progress, wait=wait)
    releases = cache(partial(named_releases, history, snapshot, issue.text))

    def reported() -> ChangesSince | None:
        failed = releases()[1]
        return failed and ChangesSince(history, timeline, failed)

    worked, failed = (
        releases() if any(it.worked for it in versions_in(issue.text)) else (None, None)
    )
    good = worked and ChangesSince(history, timeline, worked, until=failed)
    if given:
        good = ChangesSince(history, timeline, given)
        if given.distance > window:  # The commit at fault is wanted, however far back it lies.
            longer, _ = window_of(history, snapshot, given.distance, progress, wait=wait)
            good = ChangesSince(history, longer if len(longer.window) else timeline, given)
        elif not given.distance and commit not in (None, given.commit):
            notes += (f"the good revision, {given.name}, is later than the code that was searched",)
    return QueryHistory(timeline, good, given is not None, reported, notes)


def window_of(
    history: History, snapshot: Snapshot, depth: int, progress: Progress, *, wait: bool
) -> tuple[Timeline, tuple[str, ...]]:
    """With notes on what it lacks. It is empty if it needs a `wait` that is not allowed."""
    commit = snapshot.listing.commit
    if not wait and not history.is_at_hand(commit, depth):
        indexed, total = history.coverage(commit, depth)
        note = f"history is {indexed * 100 // total}% indexed, so the ranking does without it"
        return history.timeline(snapshot, 0), (note,)
    timeline = history.timeline(snapshot, depth, progress)
    if gaps := timeline.window.incomplete:
        return timeline, (
            f"this partial clone lacks files of {gaps:,} of the last {len(timeline.window):,} "
            "commits, so the ranking knows little of what they changed",
        )
    return timeline, ()
