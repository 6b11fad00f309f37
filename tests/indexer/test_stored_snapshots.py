"""Stored arrays only save work: whatever happens to them, a snapshot is the same."""

import gc
import os
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest

from grepo import Localizer
from grepo_indexer.graph.segments.grouping import Grouping, name_hashes
from grepo_indexer.graph.segments.rows import Rows
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.graph.term_index import TermIndex
from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import phrase_hashes

WORDS = ["cart", "total", "price", "net_sum", "tax", "Order", "line", "test_mode"]
BUILD = "import sys; from grepo_indexer.index import Index; Index(sys.argv[1], jobs=1).snapshot()"


def source(seed):
    pick = random.Random(seed).choice
    return "".join(
        f"def {pick(WORDS)}_{n}({pick(WORDS)}):\n    return {pick(WORDS)}('{pick(WORDS)} due')\n"
        for n in range(seed % 4)
    )


def path_of(number):
    return f"shop/p{number % 7}/{'test_' * (number % 3 == 0)}m{number}.py"


@pytest.fixture
def repo(make_repo):
    return make_repo({path_of(n): source(n) for n in range(90)})


def folder_of(repo):
    return repo.path / ".git/grepo/snapshots"


def contents(snapshot):
    columns = ("nodes", "roles", "tests", "lengths", "place_keys", "postings", "words", "scopes")
    arrays = [snapshot.files.joined(column).tobytes() for column in (*columns, "path_terms")]
    return snapshot.paths, snapshot.names, dict(snapshot.named), list(snapshot.files), arrays


@pytest.fixture
def fresh(open_index, tmp_path):
    """What a snapshot holds when nothing at all is stored."""

    def build(repo, **options):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("GREPO_INDEX_DIR", str(tmp_path / "fresh"))
            with closing(open_index(repo.path)) as index:
                found = contents(index.snapshot(**options))
        shutil.rmtree(tmp_path / "fresh")
        return found

    return build


def assert_searches_agree_with_a_scan(snapshot):
    wanted = np.append(np.unique(snapshot.postings[:]["term"])[::2], np.uint32(2**32 - 1))[::-1]
    holds = snapshot.postings[:]["term"][:, None] == wanted
    terms = TermIndex(snapshot.files, "terms")
    assert np.array_equal(terms.find(wanted), np.nonzero(holds))
    assert np.array_equal(terms.count(wanted), holds.sum(axis=0))
    is_call = snapshot.postings[:]["fields"] & int(Field.CALL) > 0
    is_call &= np.repeat(snapshot.roles, snapshot.nodes["postings"]) == Role.TEST
    assert np.array_equal(
        TermIndex(snapshot.files, "test_calls").count(wanted), is_call @ holds.astype(int)
    )
    pairs = phrase_hashes(snapshot.words[:], 2)
    inside = ~np.isin(np.arange(len(pairs)) + 1, snapshot.word_starts)
    wanted = np.unique(pairs)[::2]
    expected = np.nonzero((pairs[:, None] == wanted) & inside[:, None])
    assert len(expected[0])
    assert np.array_equal(TermIndex(snapshot.files, "pairs").find(wanted), expected)


@pytest.mark.parametrize("size", [100, 3_000_000], ids=["copied", "in place"])
def test_rows_read_as_if_their_stretches_were_joined(size):
    base, overlay = np.arange(size, dtype="u4"), np.arange(size, size + 9, dtype="u4")
    stretches = [(overlay, 0, 4), (base, 3, 50), (base, 60, 60), (overlay, 4, 9), (base, 70, size)]
    rows = Rows(stretches, base.dtype)
    whole = np.concatenate([column[start:end] for column, start, end in stretches])
    wanted = np.array([len(whole) - 1, *range(70), 3, 0])
    assert len(rows) == len(whole)
    for chosen in (wanted, wanted[:0], slice(2, 60), slice(len(whole) - 2, len(whole) + 5)):
        assert np.array_equal(rows[chosen], whole[chosen])


def test_names_of_one_hash_stay_apart():
    names = ["", "plumless", "Cart.buckeroo", "Till.plumless"]
    hashes = name_hashes(name.rpartition(".")[2] for name in names)
    named = Grouping(names, hashes, str)
    assert hashes[1] == hashes[2]
    assert (named["plumless"], named["buckeroo"], named.get("")) == ([1, 3], [2], None)


def test_any_edits_give_what_a_fresh_index_does(repo, open_index, fresh):
    chance, server = random.Random(0), open_index(repo.path)
    for step, edits in enumerate([0, 1, 5, 30, 2, 150, 3, 1]):
        for _ in range(edits):
            path = path_of(chance.randrange(130))
            is_deleted = (repo.path / path).exists() and chance.random() < 0.3
            repo.write({path: None if is_deleted else source(chance.randrange(1000))})
        for options in ({"tests": False}, {}, {"at": "HEAD"})[: 2 + step % 2]:
            expected = fresh(repo, **options)
            for index in (server, open_index(repo.path)):
                snapshot = index.snapshot(**options)
                assert contents(snapshot) == expected
                assert_searches_agree_with_a_scan(snapshot)


def test_a_later_process_reads_no_row_and_writes_no_file(repo, open_index, fresh):
    with closing(open_index(repo.path)) as first:
        first.snapshot()
    with closing(sqlite3.connect(first.store.path, isolation_level=None)) as db:
        db.execute("DELETE FROM parsed")
    before = [path.stat().st_ino for path in sorted(folder_of(repo).glob("*.[st]*"))]
    repo.write({path_of(1): source(999)})
    index = open_index(repo.path)
    assert (contents(index.snapshot()), index.files_parsed) == (fresh(repo), 1)
    assert [path.stat().st_ino for path in sorted(folder_of(repo).glob("*.[st]*"))] == before


def flip(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 8)
        file.write(b"\xff" * (path.stat().st_size // 2))


def as_another_release(path):
    status = path.stat()
    data = re.sub(rb"grepo snapshot \d", b"grepo snapshot 0", path.read_bytes())
    path.write_bytes(b"\xff" * (len(data) // 2) + data[len(data) // 2 :])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGE = {
    "overwritten": flip,
    "emptied": lambda path: os.truncate(path, 0),
    "cut short": lambda path: os.truncate(path, path.stat().st_size // 2),
    "deleted": os.unlink,
    "a folder": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_changes_nothing_even_under_a_server(repo, open_index, fresh, damage):
    server = open_index(repo.path)
    server.snapshot()
    for path in folder_of(repo).iterdir():
        DAMAGE[damage](path)
    for index in (server, open_index(repo.path)):
        assert contents(index.snapshot()) == fresh(repo)
        assert index.take_notes() == []


def test_another_releases_arrays_are_not_used(repo, open_index, fresh):
    with closing(open_index(repo.path)) as index:
        index.snapshot()
    as_another_release(next(folder_of(repo).glob("*.source")))
    assert contents(open_index(repo.path).snapshot()) == fresh(repo)


def test_several_writers_at_once(repo, open_index, fresh):
    builders = [subprocess.Popen([sys.executable, "-c", BUILD, repo.path]) for _ in range(4)]
    assert [builder.wait() for builder in builders] == [0] * 4
    assert sorted(path.suffix for path in folder_of(repo).iterdir()) == [
        ".imported",
        ".source",
        ".tests",
    ]
    assert contents(open_index(repo.path).snapshot()) == fresh(repo)


def test_a_kill_leaves_a_draft_that_is_not_used_and_is_pruned(repo, open_index, fresh):
    doomed = f"import os; os.fsync = lambda _: os.kill(os.getpid(), 9); {BUILD}"
    assert subprocess.run([sys.executable, "-c", doomed, repo.path]).returncode == -signal.SIGKILL
    [draft] = folder_of(repo).iterdir()
    assert draft.stat().st_mode & 0o777 == 0o600
    index = open_index(repo.path)
    assert contents(index.snapshot()) == fresh(repo)
    [source_file], [tests_file] = folder_of(repo).glob("*.source"), folder_of(repo).glob("*.tests")
    for path, days in ((draft, 2), (source_file, 2), (tests_file, 31)):
        os.utime(path, (time.time() - days * 86_400,) * 2)
    index.prune()
    assert [path.exists() for path in (draft, source_file, tests_file)] == [False, True, False]


def test_other_commits_are_not_stored(repo, open_index):
    repo.commit({path_of(1): source(999)})
    open_index(repo.path).snapshot("HEAD^")
    assert not folder_of(repo).exists()


def test_a_removed_worktree_takes_its_arrays_along(repo, open_index, tmp_path):
    open_index(repo.path).snapshot()
    own = set(folder_of(repo).iterdir())
    for name in ("first", "second"):
        repo.git("worktree", "add", "-q", "--detach", tmp_path / name)
        open_index(tmp_path / name).snapshot()
        assert len(set(folder_of(repo).iterdir()) - own) == len(own)
        repo.git("worktree", "remove", tmp_path / name)
    open_index(repo.path).prune()
    assert set(folder_of(repo).iterdir()) == own


def test_an_answer_for_a_file_that_was_saved_meanwhile_is_not_kept(make_repo, open_index):
    plain = {"app/ab_test.py": "def settle(): ..."}
    repo = make_repo({"app/__init__.py": "", "app/main.py": "from app import ab_test", **plain})
    as_test = {"app/ab_test.py": "import pytest\ndef test_it(): ..."}
    first = open_index(repo.path).snapshot(tests=False, progress=lambda *_: repo.write(as_test))
    repo.write(plain)
    assert "app/ab_test.py" not in first.paths
    assert "app/ab_test.py" in open_index(repo.path).snapshot(tests=False).paths


def test_a_file_that_was_gone_for_a_moment_returns(make_repo, open_index):
    repo = make_repo({"a.py": "def f(): ...", "b.py": "def g(): ..."})
    index, file = open_index(repo.path), repo.path / "a.py"
    assert index.snapshot(progress=lambda *_: file.unlink(missing_ok=True)).paths == ["b.py"]
    repo.git("checkout", "a.py")
    assert index.snapshot().paths == ["a.py", "b.py"]


def test_a_replaced_snapshot_is_let_go_without_the_collector(make_repo):
    """A server seldom looks for cycles, and each snapshot holds its mapped files."""
    test = "from cart import total\ndef test_total():\n    total()\n"
    repo = make_repo({"cart.py": "def total(): ...", "test_cart.py": test})
    gc.collect()
    gc.disable()
    try:
        with Localizer(repo.path) as localizer:
            counts = []
            for number in range(4):
                repo.write({"cart.py": f"def total(): return {number}"})
                assert localizer.localize("The total is wrong").tests
                counts.append(sum(type(it) is Snapshot for it in gc.get_objects()))
    finally:
        gc.enable()
    assert counts[1:] == [counts[1]] * 3
