"""What a long-lived `History` keeps of the commits that it has read."""

import weakref

import pytest

from grepo_indexer import history as module
from grepo_indexer.history import History


@pytest.fixture
def repo(make_repo):
    repo = make_repo()
    for number in range(6):
        repo.commit({"a.py": f"def f():\n    return {number}\n"}, f"Return {number}")
    return repo


def test_a_neighbouring_commit_shares_the_records(repo, new_index):
    history = History(index := new_index(repo.path))
    before = history.timeline(index.snapshot("HEAD~2"), None).window
    after = history.timeline(index.snapshot("HEAD"), None).window
    fresh = History(index).timeline(index.snapshot("HEAD"), None).window
    assert after.records == fresh.records
    assert all(one is other for one, other in zip(after.records[2:], before.records, strict=True))


@pytest.mark.parametrize(("most", "kept"), [(100, 3), (11, 2), (2, 1)])
def test_long_windows_do_not_pile_up(repo, new_index, monkeypatch, most, kept):
    monkeypatch.setattr(module, "_MOST_COMMITS_KEPT", most)
    history = History(index := new_index(repo.path))
    windows = [
        weakref.ref(history.timeline(index.snapshot(f"HEAD~{back}"), None).window)
        for back in (3, 2, 1, 0)
    ]
    assert [window() is not None for window in windows] == [False] * (4 - kept) + [True] * kept


def test_depth_goes_on_from_the_window_in_memory(repo, new_index):
    history = History(index := new_index(repo.path))
    snapshot = index.snapshot()
    commit = snapshot.listing.commit
    assert (history.depth(commit), history.length(commit), history.length(None)) == (0, 6, 0)
    history.timeline(snapshot, 2)
    assert history.depth(commit) == 2
    History(index).extend(commit, 5)
    assert history.depth(commit) == 5
