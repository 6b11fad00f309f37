import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from grepo_indexer.history import History
from grepo_indexer.index import Index

FILES, COMMITS = 430, 450  # Each takes three writes.


class Rows(NamedTuple):
    parsed: set
    commits: set


def _long_history():
    """For `git fast-import`: a commit adds the files, and each later one edits one of them."""
    for commit in range(COMMITS):
        yield f"commit refs/heads/main\ncommitter test <t@example.com> {commit + 1} +0000\n"
        yield f"data <<END\nChange {commit}\nEND\n"
        for file in [commit * commit % FILES] if commit else range(FILES):
            source = f"def part{file}(count):\n    return part{file // 2}(count) + {commit}\n"
            yield f"M 644 inline parts/part{file}.py\ndata {len(source)}\n{source}\n"


@pytest.fixture(scope="session")
def make_long_repo(make_repo):
    def make():
        repo = make_repo()
        stream = "".join(_long_history()).encode()
        subprocess.run(["git", "fast-import", "--quiet"], input=stream, cwd=repo.path, check=True)
        repo.git("reset", "-q", "--hard")
        return repo

    return make


@pytest.fixture(scope="session")
def long_repo(make_long_repo):
    return make_long_repo()


@pytest.fixture(scope="session")
def rows_in():
    """The rows under an index folder. A copy is read, so that any repair is left to the product."""

    def rows(folder):
        with TemporaryDirectory() as copy:
            for path in folder.glob("*/*.sqlite*"):
                assert path.name.startswith("index.sqlite")  # None was set aside.
                shutil.copy(path, copy)
            with closing(sqlite3.connect(f"{copy}/index.sqlite")) as db:
                assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
                if db.execute("PRAGMA user_version").fetchone() == (0,):
                    assert db.execute("SELECT * FROM sqlite_master").fetchall() == []
                    return Rows(set(), set())
                unused = "SELECT blob FROM parsed EXCEPT SELECT blob FROM uses"
                assert db.execute(unused).fetchall() == []  # Those are written together.
                return Rows(*(set(db.execute(f"SELECT * FROM {name}")) for name in Rows._fields))

    return rows


@pytest.fixture(scope="session")
def finish():
    """Builds an index under a folder. Returns how many files and commits that had to read."""

    def build(path, folder):
        with pytest.MonkeyPatch.context() as patch, closing(Index(path, jobs=1)) as index:
            patch.setenv("GREPO_INDEX_DIR", str(folder))
            commits = History(index).extend(index.snapshot().listing.commit)
            assert index.take_notes() == []
            return index.files_parsed, commits

    return build


@pytest.fixture(scope="session")
def clean(long_repo, finish, rows_in, tmp_path_factory):
    """The rows of a build that nothing disturbed."""
    folder = tmp_path_factory.mktemp("clean")
    assert finish(long_repo.path, folder) == (FILES, COMMITS)
    return rows_in(folder)


@pytest.fixture(scope="session")
def script():
    """The command that runs one of the programs in this folder."""
    return lambda name, *words: [sys.executable, Path(__file__).with_name(name), *map(str, words)]
