"""SQLite's write-ahead log needs shared memory, so an index on a network mount has none."""

import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from grepo_indexer.errors import GrepoError, IndexBusyError
from grepo_indexer.git import mounts
from grepo_indexer.storage.sqlite import database


@pytest.fixture
def repo(make_repo):
    return make_repo({"a.py": "def a(): ...", "b.py": "def b(): ..."})


@pytest.fixture
def file(repo):
    return repo.path / ".git/grepo/index.sqlite"


@pytest.fixture
def mount(repo, tmp_path, monkeypatch):
    """Says what kind of file system the repository is on."""
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(mounts, "LINUX_MOUNTS", table := tmp_path / "mounts")
    return lambda kind: table.write_text(f"disk / ext4 rw 0 0\nhost:/ {repo.path} {kind} rw 0 0\n")


def journal_mode(index):
    with index.store.reading() as db:
        return db.execute("PRAGMA journal_mode").fetchone()[0]


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("nfs4", "delete"), ("cifs", "delete"), ("fuse.sshfs", "delete"), ("xfs", "wal")],
)
def test_only_a_local_index_has_a_log(repo, mount, open_index, kind, mode, tmp_path, monkeypatch):
    mount(kind)
    assert journal_mode(open_index(repo.path)) == mode
    (tmp_path / "link").symlink_to(repo.path / ".git")
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / "link"))
    assert journal_mode(open_index(repo.path)) == mode


@pytest.mark.parametrize("state", ["closed", "killed"])
def test_an_index_that_had_a_log_keeps_its_rows(repo, file, mount, open_index, tmp_path, state):
    with closing(open_index(repo.path)) as index:
        index.snapshot()
        shutil.copytree(file.parent, tmp_path / "killed")
    if state == "killed":  # Its rows are still in the log.
        shutil.copytree(tmp_path / "killed", file.parent, dirs_exist_ok=True)
    mount("nfs")
    index = open_index(repo.path)
    assert (index.snapshot().names, index.files_parsed) == (["", "a", "", "b"], 0)
    assert (journal_mode(index), index.take_notes()) == ("delete", [])
    assert sorted(os.listdir(file.parent)) == ["index.sqlite", "on-network", "snapshots"]


def test_the_machine_that_exports_it_starts_no_log(repo, mount, open_index):
    mount("nfs")
    open_index(repo.path).snapshot()
    mount("ext4")
    assert journal_mode(open_index(repo.path)) == "delete"


def test_a_log_that_is_in_use_is_not_joined(repo, mount, open_index, monkeypatch):
    monkeypatch.setattr(database, "_LOG_WAIT_SECONDS", 0)
    (local := open_index(repo.path)).snapshot()
    mount("nfs")
    with pytest.raises(IndexBusyError, match="let it finish or end it"):
        open_index(repo.path).snapshot()
    assert (journal_mode(local), local.take_notes()) == ("wal", [])


def test_a_newer_format_is_refused_untouched(repo, file, mount, open_index):
    file.parent.mkdir()
    with closing(sqlite3.connect(file)) as db:
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 999")
    before = file.read_bytes()
    mount("nfs")
    with pytest.raises(GrepoError, match="format 999"):
        open_index(repo.path).snapshot()
    assert file.read_bytes() == before


def test_a_reader_delays_a_write_but_no_query(repo, file, mount, open_index):
    mount("nfs")
    (index := open_index(repo.path)).snapshot()
    with closing(sqlite3.connect(file, isolation_level=None, check_same_thread=False)) as reader:
        reader.executescript("BEGIN; SELECT * FROM parsed")
        repo.write({"a.py": "def new(): ..."})
        assert index.snapshot().names == ["", "new", "", "b"]
        threading.Timer(0.1, reader.commit).start()
        with index.store.writing() as db:
            assert db.execute("SELECT count(*) FROM parsed").fetchone() == (3,)


def test_the_mounts_of_macos(tmp_path, monkeypatch):
    listed = (
        "/dev/disk3s1s1 on / (apfs, sealed, local, read-only, journaled)\n"
        f"//ada@host/share on {tmp_path}/my (old) share (smbfs, nodev, mounted by ada)\n"
    )
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(subprocess, "run", lambda *_, **__: SimpleNamespace(stdout=listed))
    assert mounts.shared_file_system(tmp_path / "my (old) share/project") == "smbfs"
    assert mounts.shared_file_system(tmp_path) is None
