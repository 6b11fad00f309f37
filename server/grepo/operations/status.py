"""What the index holds of the current files."""

import time
from dataclasses import asdict
from pathlib import Path

from grepo.operations.replies import Status, TraceStatus
from grepo.operations.update import contents_of
from grepo_indexer import precise
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.index import Index
from grepo_indexer.runs.traces.layers import is_ancestor
from grepo_indexer.runs.traces.opening import open_traces
from grepo_model.ranking.models.adapted import find_adapted
from grepo_model.ranking.network import BUNDLED_MODEL

_DAY = 24 * 60 * 60


def read_status(index: Index, model: Path | None) -> Status:
    survey = index.survey()
    snapshot = survey.snapshot
    pending = len(survey.pending)
    history = History(index).coverage(snapshot.listing.commit)
    adapted = None if model else find_adapted(index, snapshot.listing)
    return Status(
        repository=str(index.repository.root),
        commit=snapshot.listing.commit,
        state="empty"
        if snapshot.listing.blobs and not snapshot.paths
        else "stale"
        if pending
        else "current",
        index=str(index.store.path),
        index_bytes=index.store.size(),
        model=str(adapted.path if adapted else model or BUNDLED_MODEL),
        adapted_at=adapted.commit if adapted else None,
        pending_files=pending,
        commits=history.total,
        indexed_commits=history.indexed,
        precise_files=precise.coverage(index, snapshot).done,
        traces=_traces(index, snapshot),
        **asdict(contents_of(snapshot)),
    )


def _traces(index: Index, snapshot: Snapshot) -> TraceStatus | None:
    traces = open_traces(index, snapshot.listing)
    if traces is None or index.repository.within:  # Their figures are the whole repository's.
        return None
    main = max(traces.layers, key=lambda layer: len(layer.shown))
    head, commits_old = snapshot.listing.commit, None
    if is_ancestor(index.repository, main.commit, head):
        commits_old = int(index.repository.git("rev-list", "--count", f"{main.commit}..{head}"))
    functions, changed = traces.count_changed(index, snapshot)
    return TraceStatus(
        tests=traces.test_count,
        failing=len(traces.failing()),
        commit=main.commit or None,
        commits_old=commits_old,
        days_old=max(0, int((time.time() - main.time) / _DAY)),
        other_commits=len({layer.commit for layer in traces.layers}) - 1,
        functions=functions,
        changed_functions=changed,
    )
