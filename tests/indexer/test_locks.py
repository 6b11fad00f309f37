"""One process writes at a time, and a query neither waits for it nor sees half its work."""

import sqlite3
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from grepo_indexer.errors import IndexBusyError
from grepo_indexer.storage.sqlite import database


@pytest.fixture
def repo(make_repo, open_index):
    repo = make_repo({"a.py": "def old(): ...", "b.py": "def b(): ..."})
    with closing(open_index(repo.path)) as index:
        index.snapshot()
    return repo


@pytest.fixture
def writer(repo):
    """Holds the lock, half way through an update."""
    path = repo.path / ".git/grepo/index.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as db:
        db.execute("BEGIN IMMEDIATE")
        db.execute("DELETE FROM parsed")
        yield db


def count_parsed(db):
    return db.execute("SELECT count(*) FROM parsed").fetchone()[0]


def test_a_query_answers_while_another_writes_and_stores_its_work_later(
    repo, writer, open_index, monkeypatch
):
    naps, sleep = [], time.sleep
    clock = SimpleNamespace(monotonic=time.monotonic, sleep=lambda s: sleep(s) or naps.append(s))
    monkeypatch.setattr(database, "time", clock)
    repo.write({"a.py": "def new(): ..."})
    index = open_index(repo.path)
    assert (index.snapshot().names, index.files_parsed) == (["", "new", "", "b"], 1)
    assert index.take_notes() == []
    assert sum(naps) < 0.25
    writer.rollback()
    assert count_parsed(writer) == 2
    index.snapshot()
    assert count_parsed(writer) == 3


def test_a_writer_waits_its_turn(repo, writer, open_index):
    index = open_index(repo.path)
    threading.Timer(0.3, writer.commit).start()
    with index.store.writing() as db:
        assert count_parsed(db) == 0


def test_a_lock_that_is_never_released_is_named(repo, writer, open_index, monkeypatch):
    monkeypatch.setattr(database, "_WAIT_SECONDS", 0.05)
    store = open_index(repo.path).store
    with pytest.raises(IndexBusyError, match=r"keeps the index .* locked: let it"), store.writing():
        pass


def test_a_reading_sees_no_later_write(repo, writer, open_index):
    store = open_index(repo.path).store
    with store.reading() as db:
        writer.commit()
        assert count_parsed(db) == 2
    with store.reading() as db:
        assert count_parsed(db) == 0


def test_an_interrupted_write_stores_nothing(repo, open_index):
    store = open_index(repo.path).store

    def write():
        with store.writing() as db:
            db.execute("DELETE FROM parsed")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    with store.writing() as db:
        assert count_parsed(db) == 2
