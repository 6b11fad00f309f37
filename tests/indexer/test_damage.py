"""An index that is damaged or deleted is replaced, and the call that found it so succeeds."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.errors import BadRowError, IndexLostError

PAGE = 16384
FILES = {
    f"m{n}.py": "".join(f"def f{n}_{k}(a): g{k}(a)\n" for k in range(n * 20)) for n in range(8)
}


@pytest.fixture(scope="module")
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def built(repo, open_index, monkeypatch, tmp_path):
    """The file of a closed index, and the parsed files that it holds."""
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path))
    index = open_index(repo.path)
    files = index.snapshot().files[:]
    index.close()
    shutil.rmtree(index.store.path.with_name("snapshots"))  # Or no row would be read.
    return index.store.path, files


def execute(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def rewrite(change):
    return lambda database: database.write_bytes(change(database.read_bytes()))


def spoil_table(database, table="parsed"):
    [(page,)] = execute(database, f"SELECT rootpage FROM sqlite_master WHERE name = '{table}'")
    with database.open("r+b") as file:
        file.seek((page - 1) * PAGE)
        file.write(b"\xff" * PAGE)


DAMAGE = {
    "garbage": rewrite(lambda data: b"not a database" * 100),
    "cut short": rewrite(lambda data: data[: len(data) // 2]),
    "all but the first page": rewrite(lambda data: data[:PAGE].ljust(len(data), b"\xff")),
    "one table's page": spoil_table,
    "a value": rewrite(lambda data: data.replace(b"f7_99", b"f7_00")),
    "invalid text": rewrite(lambda data: data.replace(b"f7_99", b"f7_\xff\n")),
    "garbled schema": rewrite(lambda data: data.replace(b"CREATE TABLE", b"CREATE T\xffBLE")),
    "missing table": lambda database: execute(database, "DROP TABLE parsed"),
    "missing column": lambda database: execute(database, "ALTER TABLE parsed DROP COLUMN clean"),
    "unreadable stamps": lambda database: execute(database, "UPDATE stamps SET path = rowid"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_set_aside_and_rebuilt_with_a_note(repo, built, open_index, damage):
    database, files = built
    DAMAGE[damage](database)
    damaged = database.read_bytes()
    index = open_index(repo.path)
    assert index.snapshot().files[:] == files
    [note] = index.take_notes()
    assert note.startswith("the index was damaged (")
    assert note.endswith(f"moved it to {database.parent}/damaged.sqlite and started a new one")
    assert note.isprintable()
    assert index.take_notes() == []
    assert (database.parent / "damaged.sqlite").read_bytes() == damaged
    later = open_index(repo.path)
    assert (later.snapshot().files[:], later.files_parsed, later.take_notes()) == (files, 0, [])


def test_no_random_damage_changes_an_answer(repo, built, open_index):
    database, files = built
    whole, chance, found = database.read_bytes(), random.Random(1), 0
    for _ in range(25):
        start, noise = chance.randrange(100, len(whole)), chance.randbytes(chance.choice([1, 9000]))
        database.write_bytes(whole[:start] + noise + whole[start + len(noise) :])
        shutil.rmtree(database.with_name("snapshots"), ignore_errors=True)
        with closing(open_index(repo.path)) as index:
            assert index.snapshot().files[:] == files
            found += len(index.take_notes())
    assert found


def test_only_the_last_damaged_copy_is_kept(repo, built, open_index):
    database, _ = built
    for garbage in (b"first" * 100, b"second" * 100):
        database.write_bytes(garbage)
        with closing(open_index(repo.path)) as index:
            index.snapshot()
    assert sorted(os.listdir(database.parent)) == ["damaged.sqlite", "index.sqlite", "snapshots"]
    assert (database.parent / "damaged.sqlite").read_bytes() == garbage


@pytest.mark.parametrize(
    "spoil",
    [
        lambda log: b"garbage" * 9000,
        lambda log: log[: len(log) // 2],
        lambda log: log[:40_000] + b"\xff" * 99 + log[40_099:],
    ],
    ids=["garbage", "cut short", "overwritten"],
)
def test_a_bad_log_costs_only_what_it_held(repo, built, open_index, monkeypatch, tmp_path, spoil):
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / "running"))
    open_index(repo.path).snapshot()
    shutil.copytree(tmp_path / "running", tmp_path / "killed", ignore=lambda *_: ["snapshots"])
    [log] = tmp_path.glob("killed/*/index.sqlite-wal")
    rewrite(spoil)(log)
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / "killed"))
    index = open_index(repo.path)
    assert (index.snapshot().files[:], index.files_parsed) == (built[1], len(FILES))
    assert execute(index.store.path, "PRAGMA integrity_check") == [("ok",)]


def test_damage_in_the_middle_of_a_call_starts_all_of_it_again(repo, built, open_index):
    spoil_table(built[0], "commits")
    index = open_index(repo.path)

    def action():
        index.snapshot()
        with index.store.reading() as db:
            db.execute("SELECT * FROM commits").fetchall()
            return db.execute("SELECT count(*) FROM parsed").fetchone()

    assert index.recovering(action) == (len(FILES),)


def test_damage_that_a_rebuild_does_not_cure_ends_in_one_line(repo, built, open_index):
    index = open_index(repo.path)

    def action():
        with index.store.reading():
            raise BadRowError("always")

    with pytest.raises(IndexLostError, match=r"was damaged \(always\) while in use: run again"):
        index.recovering(action)


def test_a_mistaken_statement_is_not_damage(repo, built, open_index):
    index = open_index(repo.path)
    with pytest.raises(sqlite3.IntegrityError), index.store.writing() as db:
        db.execute("INSERT INTO parsed SELECT * FROM parsed")
    assert (index.snapshot().files[:], index.files_parsed, index.take_notes()) == (built[1], 0, [])


LOSSES = {
    "folder": lambda database: shutil.rmtree(database.parent),
    "file": lambda database: database.unlink(),
    "log": lambda database: os.unlink(f"{database}-wal"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_server_rebuilds_what_was_deleted_under_it(repo, built, open_index, loss):
    database, files = built
    server = open_index(repo.path)
    server.snapshot()
    LOSSES[loss](database)
    assert server.snapshot().files[:] == files
    [note] = server.take_notes()
    assert "deleted" in note
    assert execute(database, "SELECT count(*) FROM parsed") == [(len(FILES),)]


QUERY = """
import sys
import grepo_indexer.storage.parsing, grepo_indexer.storage.sqlite.schema
from grepo_indexer.index import Index
index = Index(sys.argv[1])
print(flush=True)
sys.stdin.read()
print(len(index.snapshot()))
"""


def query_at_once(repo, count):
    """The nodes that each of these processes finds. They never close the index."""
    command = [
        sys.executable,
        "-c",
        QUERY + "sys.stdout.flush(); import os; os._exit(0)",
        repo.path,
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen(command, **pipes) for _ in range(count)]
    for process in processes:
        process.stdout.readline()
    for process in processes:  # All have finished importing, so they start together.
        process.stdin.close()
    found = []
    for process in processes:
        with process:
            found.append(int(process.stdout.read()))
    return found


@pytest.mark.parametrize("damage", ["garbage", "one table's page"])
def test_processes_that_find_it_at_once_set_it_aside_once(repo, built, damage):
    database, files = built
    DAMAGE[damage](database)
    damaged = database.read_bytes()
    assert query_at_once(repo, 4) == [sum(len(file.names) for file in files)] * 4
    assert (database.parent / "damaged.sqlite").read_bytes() == damaged
    assert execute(database, "PRAGMA integrity_check") == [("ok",)]
    assert execute(database, "SELECT count(*) FROM parsed") == [(len(FILES),)]


@pytest.mark.parametrize("then", ["asks", "closes"])
@pytest.mark.parametrize("loss", ["damaged", "deleted"])
def test_a_server_with_the_old_file_open_leaves_the_new_one_whole(
    repo, built, open_index, loss, then
):
    database, files = built
    server = open_index(repo.path)
    server.snapshot()
    with server.store.writing() as db:
        db.execute("DROP TABLE parsed")
    if loss == "deleted":
        database.unlink()
    query_at_once(repo, 1)  # All that it writes is still in the log.
    if then == "closes":
        server.close()
    assert (server.snapshot().files[:], server.files_parsed) == (files, 0)
