"""What is stored is its owner's alone, unless git's `core.sharedRepository` shares it."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_indexer.precise.mirror import mirror
from grepo_indexer.storage import privacy
from grepo_model.extras.encoders.store import VectorStore
from grepo_model.extras.llm.cache import AnswerCache

FILES = {
    "pay.py": "def pay():\n    return 1\n",
    "test_pay.py": "import pay\n\ndef test_pay():\n    pay.pay()\n",
}
PRIVATE = ({0o700}, {0o600})


@pytest.fixture(autouse=True)
def careless_umask(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    earlier = os.umask(0o002)
    yield
    os.umask(earlier)


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


def modes(*stores):
    """Of the folders, and of the files."""
    paths = [path for store in stores for path in (store, *store.rglob("*"))]
    return tuple(
        {path.stat().st_mode & 0o7777 for path in paths if path.is_dir() == is_folder}
        for is_folder in (True, False)
    )


def plant(store):
    """With the modes that the umask gives."""
    (store / "inner").mkdir(parents=True)
    (store / "inner/file").touch()
    return store


def run(repo, *arguments):
    subprocess.run([sys.executable, "-m", *map(str, arguments)], cwd=repo.path, check=True)


@pytest.mark.parametrize(("shared", "expected"), [("0", PRIVATE), ("1", ({0o2770}, {0o660}))])
def test_all_that_is_stored_has_the_mode(repo, shared, expected):
    repo.git("config", "core.sharedRepository", shared)
    run(repo, "grepo._background.worker", repo.path, "hook", "waiting")
    run(repo, "grepo", "trace", "--python", sys.executable)
    stores = repo.path / ".git/grepo", repo.path / ".git/grepo-traces"
    AnswerCache(stores[0], "question").write("answer")
    VectorStore(stores[0], "encoder").add({1: b"xx"}, {})
    (stores[0] / "index.sqlite").write_bytes(b"damage" * 1000)
    with closing(Index(repo.path)) as index:
        index.snapshot()
        assert sorted(os.listdir(stores[0])) == [
            *("answers", "bytecode", "damaged.sqlite", "embeddings", "history.lock"),
            *("index.sqlite", "index.sqlite-shm", "index.sqlite-wal", "snapshots"),
        ]
        assert modes(*stores) == expected


@pytest.mark.parametrize(
    ("lines", "folder", "file"),
    [
        *((f"= {value}", 0o700, 0o600) for value in ("umask", "false", "", "0600")),
        *((line, 0o2770, 0o660) for line in ("= group", "= True", "", "= 0660")),
        *((f"= {value}", 0o2775, 0o664) for value in ("all", "world", "everybody", "2")),
        ("= 0640", 0o2750, 0o640),
        ("= 0777", 0o2777, 0o666),
        ("= all\nsharedRepository = false", 0o700, 0o600),
    ],
)
def test_each_value_of_the_setting(repo, lines, folder, file):
    with (repo.path / ".git/config").open("a") as config:
        config.write(f"[core]\nsharedRepository {lines}\n")
    privacy.make_file(repo.path / ".git/grepo-traces/new/file")
    old = plant(repo.path / ".git/grepo")
    privacy.restrict_stores(Repository.find(repo.path))
    assert modes(repo.path / ".git/grepo-traces") == modes(old) == ({folder}, {file})


def test_the_folder_that_the_user_chose_keeps_its_mode(repo, tmp_path, monkeypatch):
    repo.git("config", "core.sharedRepository", "all")
    (chosen := tmp_path / "cache/grepo").mkdir(parents=True)
    monkeypatch.setenv("GREPO_INDEX_DIR", str(chosen))
    with closing(Index(repo.path)) as index:
        index.snapshot()
        assert modes(index.repository.index_folder()) == PRIVATE
        privacy.restrict_stores(index.repository)
    assert chosen.stat().st_mode & 0o777 == 0o775


def test_a_link_is_not_followed_and_a_program_stays_one(repo, tmp_path):
    outside = plant(tmp_path / "outside")
    store = plant(repo.path / ".git/grepo-hooks")
    (store / "link").symlink_to(outside)
    (store / "run").touch(0o755)
    privacy.restrict_stores(Repository.find(repo.path))
    assert modes(outside) == ({0o775}, {0o664})
    assert (store / "run").stat().st_mode & 0o777 == 0o700


def test_a_private_store_needs_no_git_and_follows_when_sharing_begins(repo, monkeypatch):
    repository = Repository.find(repo.path)
    file = privacy.make_file(repo.path / ".git/grepo/file")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        privacy.restrict_stores(repository)
        privacy.make_file(file)
    repo.git("config", "core.sharedRepository", "group")
    privacy.restrict_stores(repository)
    assert modes(file.parent) == ({0o2770}, {0o660})


def test_the_copy_that_jedi_reads():
    with mirror([("shop/pay.py", "")], "Jedi") as copy:
        assert modes(copy.tree.parent) == PRIVATE
