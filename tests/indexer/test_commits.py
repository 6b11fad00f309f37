import pytest

from grepo_indexer.errors import InputError


@pytest.fixture
def repo(make_repo):
    repo = make_repo({"a.py": "def old(): ...", "b.py": "def same(): ..."})
    repo.git("tag", "-a", "v1", "-m", "First")
    repo.commit({"a.py": "def new(): ..."})
    return repo


@pytest.mark.parametrize("at", ["HEAD~1", "v1", "main^"])
def test_a_commit_is_read_without_touching_the_checkout(repo, open_index, at):
    repo.write({"a.py": "def dirty(): ...", "untracked.py": ""})
    watched = [repo.path / name for name in ("a.py", ".git/index", ".git/HEAD")]
    before = [(path.read_bytes(), path.stat().st_mtime_ns) for path in watched]
    index = open_index(repo.path)
    snapshot = index.snapshot(at)
    assert snapshot.names == ["", "old", "", "same"]
    assert snapshot.listing.commit == repo.git("rev-parse", "HEAD~1").strip()
    assert index.sources(snapshot, ["a.py"]) == {"a.py": "def old(): ..."}
    assert [(path.read_bytes(), path.stat().st_mtime_ns) for path in watched] == before


def test_a_bare_repository_is_read_at_head(repo, open_index, tmp_path):
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
    assert open_index(tmp_path / "bare").snapshot().names == ["", "new", "", "same"]


def test_a_partial_clone_gives_what_it_has_and_fetches_nothing(repo, open_index, tmp_path):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", "--filter=blob:none", repo.path.as_uri(), str(tmp_path / "partial"))
    snapshot = open_index(tmp_path / "partial").snapshot("v1")
    assert (snapshot.paths, snapshot.skipped) == (["b.py"], {"a.py": "missing from this clone"})


def test_bad_revisions_are_refused_in_one_line_and_leave_no_index(repo, open_index):
    options = ["--all", "-h", "--output=written", "--"]
    no_commits = ["^HEAD", "v1..main", "HEAD:a.py", "HEAD^{tree}", "HEAD~9", "@{9}", "0" * 40]
    no_names = ["", "nope", "HEAD\nHEAD", "HEAD\0", "\ud800", "x" * 200_000]
    index = open_index(repo.path)
    for revision in options + no_commits + no_names:
        with pytest.raises(InputError, match=r"^unknown revision .*\Z"):
            index.snapshot(revision)
    assert not (repo.path / ".git/grepo").exists()
    assert repo.git("status", "--porcelain") == ""


def test_a_revision_needs_git(tmp_path, open_index):
    with pytest.raises(InputError, match="is not a git repository"):
        open_index(tmp_path).snapshot("HEAD")
