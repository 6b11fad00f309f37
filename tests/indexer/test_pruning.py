import time
from types import SimpleNamespace

import pytest

from grepo_indexer.history import History
from grepo_indexer.languages.python import LANGUAGE
from grepo_indexer.storage import pruning

FILES = {"a.py": "def a(): ...", "b.py": "def b(): ...", "tests/test_a.py": "def test(): ..."}


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def index(repo, open_index):
    index = open_index(repo.path)
    index.snapshot()
    return index


@pytest.fixture
def few_drafts(monkeypatch):
    monkeypatch.setattr(pruning, "DRAFTS_KEPT", 2)


@pytest.fixture
def days_later(monkeypatch):
    def travel(days):
        clock = SimpleNamespace(time=lambda: time.time() + days * 86_400)
        monkeypatch.setattr(pruning, "time", clock)

    return travel


@pytest.fixture
def parsed_by(repo, open_index):
    """How many files a new run has to parse."""

    def count(at=None, path=repo.path):
        index = open_index(path)
        index.snapshot(at)
        return index.files_parsed

    return count


def column(index, query):
    with index.store.reading() as db:
        return [value for (value,) in db.execute(query)]


def save(repo, index, times, name="saved"):
    for number in range(times):
        repo.write({"a.py": f"def {name}{number}(): ..."})
        index.snapshot(tests=False)


def test_a_thousand_saves_do_not_grow_the_index(tmp_path, open_index):
    index = open_index(tmp_path)
    pages = []
    for number in range(1000):
        (tmp_path / "a.py").write_text(f"def f{number}():\n    return '{'word ' * 50}'")
        index.snapshot()
        pages += column(index, "PRAGMA page_count")
    assert max(pages[300:]) <= max(pages[:300]) + 1
    assert column(index, "SELECT count(*) FROM parsed")[0] <= 2 * pruning.DRAFTS_KEPT


def test_saves_keep_the_last_drafts_and_every_current_file(repo, index, parsed_by, few_drafts):
    repo.write({f"tests/test_{number}.py": f"x = {number}" for number in range(5)})
    index.snapshot()
    save(repo, index, 10)
    assert parsed_by() == 0
    repo.write({"a.py": "def saved8(): ..."})
    assert parsed_by() == 0
    repo.write({"a.py": "def saved0(): ..."})
    assert parsed_by() == 1


def test_saves_keep_another_worktrees_drafts(repo, index, parsed_by, few_drafts, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    parsed_by(path=tmp_path / "linked")
    (tmp_path / "linked/a.py").write_text("def draft(): ...")
    assert parsed_by(path=tmp_path / "linked") == 1
    save(repo, index, 10)
    assert parsed_by(path=tmp_path / "linked") == 0


def test_a_switch_back_parses_nothing(repo, index, parsed_by, few_drafts):
    save(repo, index, 1, "committed")
    repo.commit()
    index.snapshot()
    repo.git("switch", "-q", "-c", "side", "HEAD~1")
    save(repo, index, 10)
    repo.git("switch", "-q", "--discard-changes", "main")
    assert parsed_by() == 0


def test_commits_that_were_read_stay(repo, index, parsed_by, few_drafts, days_later):
    commits = [repo.commit({"b.py": f"def b{number}(): ..."}) for number in range(8)]
    for commit in commits:
        index.snapshot(commit)
    days_later(2)
    save(repo, index, 10)
    index.prune()
    assert [parsed_by(commit) for commit in commits] == [0] * 8


def test_what_nobody_reads_for_a_month_goes(repo, index, parsed_by, days_later):
    read, unread, _ = [repo.commit({"b.py": f"def b{number}(): ..."}) for number in range(3)]
    assert [parsed_by(read), parsed_by(unread)] == [1, 1]
    days_later(20)
    parsed_by(read)
    days_later(40)
    parsed_by()
    assert [parsed_by(), parsed_by(read), parsed_by(unread)] == [0, 0, 1]


def test_a_worktree_that_is_gone_is_forgotten(repo, index, parsed_by, days_later, tmp_path):
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    parsed_by(path=tmp_path / "linked")
    roots = "SELECT root FROM stamps UNION SELECT root FROM worktrees"
    assert len(column(index, roots)) == 2
    repo.git("worktree", "remove", str(tmp_path / "linked"))
    days_later(1)
    parsed_by()
    assert column(index, roots) == [bytes(repo.path)]


def test_an_older_parsers_rows_go_a_few_at_a_time(index, parsed_by, days_later, monkeypatch):
    with index.store.writing() as db:
        for parser in ("1 stemmer 2", "99 stemmer 2"):
            db.execute("INSERT INTO parsed (blob, parser) SELECT blob, ? FROM uses", (parser,))
    monkeypatch.setattr(pruning, "_ROWS_PER_SWEEP", 2)
    days_later(1)
    parsed_by()
    assert column(index, "SELECT count(*) FROM parsed") == [7]
    parsed_by()
    kept = [pruning.parser_of(LANGUAGE)] * 3 + ["99 stemmer 2"] * 3
    assert sorted(column(index, "SELECT parser FROM parsed")) == kept


def test_jedis_answers_go_with_their_blob(repo, index, few_drafts):
    save(repo, index, 1, "draft")
    blobs = index.snapshot().listing.blobs
    with index.store.writing() as db:
        rows = [(path.encode(), blobs[path]) for path in ("a.py", "b.py")]
        db.executemany("INSERT INTO precise (path, blob) VALUES (?, ?)", rows)
    save(repo, index, 10)
    assert column(index, "SELECT path FROM precise") == [b"b.py"]


def test_a_reader_keeps_what_is_pruned_under_it(repo, index, open_index, few_drafts):
    save(repo, index, 1, "draft")
    blob = index.snapshot().listing.blobs["a.py"]
    reader = open_index(repo.path).store
    with reader.reading():
        save(repo, index, 10)
        assert reader.parsed([(blob, LANGUAGE)])[blob, LANGUAGE].names == ["", "draft0"]
    assert reader.parsed([(blob, LANGUAGE)]) == {}


def test_commits_go_once_nothing_reaches_them(repo, index, tmp_path):
    root, made = repo.git("rev-parse", "HEAD").strip(), {}
    for name in ("branch", "tag", "detached", "rebased"):
        made[name] = repo.commit({"a.py": f"def {name}(): ..."})
        History(index).extend(made[name])
        repo.git("reset", "-q", "--hard", root)
    repo.git("branch", "side", made["branch"])
    repo.git("tag", "-a", "-m", "One", "v1", made["tag"])
    repo.git("worktree", "add", "-q", "--detach", str(tmp_path / "linked"), made["detached"])
    del made["rebased"]
    assert index.prune() == 1
    assert set(column(index, "SELECT id FROM commits")) == {root, *made.values()}


def test_a_broken_ref_costs_no_commits(repo, index):
    History(index).extend(repo.commit())
    (repo.path / ".git/refs/heads/broken").write_text("1" * 40)
    assert (index.prune(), column(index, "SELECT count(*) FROM commits")) == (0, [2])
