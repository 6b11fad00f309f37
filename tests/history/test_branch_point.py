import pytest

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.commits.branch import branch_point


@pytest.fixture
def repo(make_repo):
    repo = make_repo({"a.py": "a = 1\n"})
    repo.commit()
    return repo


def head(repo):
    return repo.git("rev-parse", "HEAD").strip()


def start_of(repo):
    found = branch_point(Repository.find(repo.path), head(repo))
    return found and found.commit


def clone_of(repo, make_repo):
    clone = make_repo()
    clone.git("remote", "add", "origin", str(repo.path))
    clone.git("pull", "-q", "origin", "main")
    return clone


def test_a_branch_starts_where_it_left_the_trunk(repo):
    start = head(repo)
    repo.git("branch", "work")
    repo.commit(message="Later on the trunk")
    repo.git("switch", "-q", "work")
    assert start_of(repo) is None
    repo.commit()
    repo.commit()
    assert start_of(repo) == start


def test_a_trunk_has_only_the_work_that_is_ahead_of_origin(repo, make_repo):
    clone = clone_of(repo, make_repo)
    assert start_of(clone) is None
    clone.commit()
    clone.commit()
    assert start_of(clone) == head(repo)


@pytest.mark.parametrize("name", ["main", "stable"])
def test_with_no_trunk_to_compare_the_last_commit_is_the_work(repo, name):
    repo.git("branch", "-M", name)
    before = head(repo)
    repo.commit()
    assert start_of(repo) == before


def test_a_release_is_no_work_in_hand(repo):
    repo.git("tag", "v1")
    assert start_of(repo) is None


def test_a_detached_head(repo):
    repo.git("switch", "-q", "--detach", "HEAD~")
    start = head(repo)
    assert start_of(repo) is None
    repo.commit(message="Try")
    repo.commit()
    assert start_of(repo) == start


def test_a_first_commit_has_nothing_before_it(make_repo):
    assert start_of(make_repo({"a.py": "a = 1\n"})) is None
