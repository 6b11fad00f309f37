import os

import pytest

from grepo_indexer.git import worktree

FILES = {"a.py": "def a(): ...", "b.py": "def b(): ...", "tests/test_a.py": "def test(): ..."}


@pytest.fixture
def parsed_by(open_index):
    """How many files a new run has to parse."""

    def count(path, at=None, **options):
        index = open_index(path)
        index.snapshot(at, **options)
        return index.files_parsed

    return count


def test_a_second_run_parses_only_what_changed(make_repo, parsed_by):
    repo = make_repo(FILES)
    assert [parsed_by(repo.path), parsed_by(repo.path)] == [3, 0]
    repo.write({"a.py": "def changed(): ..."})
    assert parsed_by(repo.path) == 1


def test_content_is_parsed_once_wherever_it_stands(make_repo, parsed_by, tmp_path):
    repo = make_repo(FILES | {"copy.py": FILES["a.py"]})
    assert parsed_by(repo.path, "HEAD") == 3
    repo.git("mv", "b.py", "moved.py")
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert [parsed_by(repo.path), parsed_by(tmp_path / "linked")] == [0, 0]


def test_linked_worktrees_each_have_their_own_files(make_repo, open_index, tmp_path):
    repo = make_repo({"a.py": "def main(): ..."})
    repo.git("worktree", "add", "-q", str(tmp_path / "linked"))
    (tmp_path / "linked/a.py").write_text("def side(): ...")
    names = [open_index(path).snapshot().names[1] for path in (repo.path, tmp_path / "linked")]
    assert names == ["main", "side"]


def test_tests_are_parsed_only_when_asked_for(make_repo, open_index):
    index = open_index(make_repo(FILES).path)
    assert (index.snapshot(tests=False).paths, index.files_parsed) == (["a.py", "b.py"], 2)
    assert (index.snapshot().paths, index.files_parsed) == (list(FILES), 3)


def test_an_unchanged_tree_gives_the_same_snapshot(make_repo, open_index):
    index = open_index(make_repo(FILES).path)
    assert index.snapshot() is index.snapshot()


def test_quick_edits_of_the_same_size_and_time_are_seen(make_repo, open_index):
    repo = make_repo()
    index = open_index(repo.path)
    for number in range(5):
        repo.write({"a.py": f"def f{number}(): ..."})
        os.utime(repo.path / "a.py", (1000, 1000))
        assert index.snapshot().names == ["", f"f{number}"]


def test_stamps_that_are_old_enough_to_trust_still_show_changes(make_repo, open_index, monkeypatch):
    monkeypatch.setattr(worktree, "_SETTLED_NS", -(10**12))
    repo = make_repo(FILES)
    open_index(repo.path).snapshot()
    repo.write({"a.py": "def longer(): ...", "b.py": None})
    index = open_index(repo.path)
    assert index.snapshot().names == ["", "longer", "", "test"]
    assert sorted(index.store.stamps(index.repository.root)) == ["a.py", "tests/test_a.py"]


def test_progress_counts_the_files_to_parse(make_repo, open_index):
    steps = []
    open_index(make_repo(FILES).path).snapshot(progress=lambda *step: steps.append(step))
    assert steps == [("Parsing", done, 3) for done in range(4)]
