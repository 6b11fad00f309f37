import os
import sys

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.languages import MAX_FILE_BYTES

CODE = "def f(): ..."


def test_untracked_files_are_in_and_ignored_or_deleted_ones_out(make_repo, open_index):
    repo = make_repo({"kept.py": CODE, "gone.py": CODE, "forced.py": CODE})
    repo.write({"new.py": CODE, "built.py": CODE, "gone.py": None})
    repo.write({".gitignore": "built.py\nforced.py"})
    snapshot = open_index(repo.path).snapshot()
    assert snapshot.paths == ["forced.py", "kept.py", "new.py"]
    assert snapshot.listing.commit == repo.git("rev-parse", "HEAD").strip()


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_symlinks_are_not_followed(make_repo, open_index, at):
    repo = make_repo({"a.py": CODE})
    for name, target in {"link.py": "a.py", "dangling.py": "nowhere", "loop": "."}.items():
        (repo.path / name).symlink_to(target)
    repo.commit()
    assert open_index(repo.path).snapshot(at).paths == ["a.py"]


@pytest.mark.parametrize("mark", ["env/pyvenv.cfg", "env/conda-meta/history", "pyvenv.cfg"])
def test_an_environment_that_nobody_ignored_is_out(make_repo, open_index, mark):
    repo = make_repo({"environment.py": CODE, "lib/own.py": CODE})
    folder = "env/" if "/" in mark else ""
    repo.write({mark: "", f"{folder}lib/python3.12/site-packages/six.py": CODE})
    assert open_index(repo.path).snapshot().paths == ["environment.py", "lib/own.py"]


def test_no_commits_yet(make_repo, open_index):
    repo = make_repo()
    repo.write({"a.py": CODE})
    snapshot = open_index(repo.path).snapshot()
    assert (snapshot.paths, snapshot.listing.commit) == (["a.py"], None)


def test_a_folder_outside_git(tmp_path, open_index):
    for folder in ("pkg", ".tox", "node_modules"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.py").write_text(CODE)
    (tmp_path / "pkg/loop").symlink_to(tmp_path)
    snapshot = open_index(tmp_path).snapshot()
    assert (snapshot.paths, snapshot.listing.commit) == (["pkg/a.py"], None)


def test_a_folder_outside_git_needs_no_git(open_index, monkeypatch, tmp_path):
    (tmp_path / "a.py").write_text(CODE)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert open_index(tmp_path).snapshot().paths == ["a.py"]


def test_a_subfolder_stands_for_its_repository(make_repo, open_index):
    repo = make_repo({"a.py": CODE, "pkg/sub/b.py": CODE})
    assert open_index(repo.path / "pkg/sub").snapshot().paths == ["a.py", "pkg/sub/b.py"]


def test_a_hooks_environment_does_not_redirect_git(make_repo, open_index, monkeypatch):
    repo, other = make_repo({"a.py": CODE}), make_repo({"b.py": CODE})
    monkeypatch.setenv("GIT_DIR", str(other.path / ".git"))
    assert open_index(repo.path).snapshot("HEAD").paths == ["a.py"]


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_unusual_paths(make_repo, open_index, tmp_path, at):
    paths = ["-dash.py", "a folder/größe.py", "日本.py"]
    if sys.platform == "linux":
        paths += ['tab\t"and\nline.py', os.fsdecode(b"latin\xe9.py")]
    repo = make_repo(dict.fromkeys(paths, CODE), tmp_path / "my projé?t #1")
    assert open_index(repo.path).snapshot(at).paths == sorted(paths)


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_a_file_over_the_limit_is_skipped(make_repo, open_index, at):
    repo = make_repo({"big.py": b"#" * (MAX_FILE_BYTES + 100), "small.py": CODE})
    snapshot = open_index(repo.path).snapshot(at)
    assert (snapshot.names, snapshot.skipped) == (["", "f"], {"big.py": "larger than 4 MiB"})


def test_sources_are_normalized_and_gone_ones_left_out(make_repo, open_index):
    repo = make_repo({"a.py": b"\xef\xbb\xbfx\r\n", "b.py": CODE})
    index = open_index(repo.path)
    snapshot = index.snapshot()
    repo.write({"b.py": None})
    assert index.sources(snapshot, snapshot.paths) == {"a.py": "x\n"}


def test_a_repository_without_code_is_refused_and_gets_no_index(make_repo, open_index):
    repo = make_repo({"README.md": "To do"})
    with pytest.raises(InputError, match="no source files in"):
        open_index(repo.path).snapshot()
    assert not (repo.path / ".git/grepo").exists()


@pytest.mark.parametrize(
    ("name", "problem"),
    [("missing", "does not exist"), ("a.py", "is not a folder"), ("a\0", "is not a path")],
)
def test_a_path_that_is_no_folder_is_refused(tmp_path, open_index, name, problem):
    (tmp_path / "a.py").touch()
    with pytest.raises(InputError, match=problem):
        open_index(f"{tmp_path}/{name}")
