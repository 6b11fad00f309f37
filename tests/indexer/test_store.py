"""Indexes from other releases."""

import shutil
import sqlite3
from contextlib import closing

import pytest

from grepo_indexer.errors import GrepoError

FILES = {f"m{number}.py": f"def f{number}(): ..." for number in range(20)}
NEWER = "format 999, from a newer release: upgrade"


@pytest.fixture
def indexed(make_repo, open_index):
    """A repository's folder, and the file of its closed index."""
    repo = make_repo(FILES)
    index = open_index(repo.path)
    index.snapshot()
    index.close()
    return repo.path, repo.path / ".git/grepo/index.sqlite"


def execute(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        return db.execute(sql).fetchall()


def contents(folder):
    """Without the `-shm` file, which is only SQLite's shared memory."""
    files = (path for path in folder.rglob("*") if path.is_file() and "-shm" not in path.name)
    return {path.name: path.read_bytes() for path in files}


@pytest.mark.parametrize("state", ["closed", "killed", "damaged"])
def test_a_newer_format_is_refused_untouched(indexed, open_index, tmp_path, state):
    folder, database = indexed
    with closing(sqlite3.connect(database, isolation_level=None)) as db:
        db.execute("PRAGMA user_version = 999")
        shutil.copytree(database.parent, tmp_path / "killed")
    if state == "killed":  # Only its log says that it is newer.
        shutil.copytree(tmp_path / "killed", database.parent, dirs_exist_ok=True)
    elif state == "damaged":  # Or so it seems to us.
        database.write_bytes(database.read_bytes().replace(b"CREATE TABLE", b"CREATE NOVEL"))
    before = contents(database.parent)
    with closing(open_index(folder)) as index, pytest.raises(GrepoError, match=NEWER):
        index.snapshot()
    assert contents(database.parent) == before


def test_a_server_stops_using_an_index_that_a_newer_release_upgrades(indexed, open_index):
    folder, database = indexed
    server = open_index(folder)
    server.snapshot()
    execute(database, "PRAGMA user_version = 999")
    (folder / "new.py").touch()
    before = contents(database.parent)
    with pytest.raises(GrepoError, match=NEWER):
        server.snapshot()
    assert contents(database.parent) == before


def test_an_unusable_folder_names_the_remedy(make_repo, open_index, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("GREPO_INDEX_DIR", str(tmp_path / "file"))
    with pytest.raises(GrepoError, match=r"cannot use the index .* set GREPO_INDEX_DIR"):
        open_index(make_repo(FILES).path).snapshot()


def test_the_work_of_another_parser_is_not_used(indexed, open_index):
    folder, database = indexed
    execute(database, "UPDATE parsed SET parser = 'other'")
    shutil.rmtree(database.with_name("snapshots"))
    index = open_index(folder)
    index.snapshot()
    assert index.files_parsed == 20
