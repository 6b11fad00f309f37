"""What a listing says of the code that it does not hold."""

from contextlib import closing

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index

CODE = "def f(): ..."


@pytest.fixture(params=["polled", "watched"])
def lister_of(request, make_repo):
    repo = make_repo({"app/own.py": CODE, "far/away.py": CODE, "far/data.txt": ""})
    with closing(Index(repo.path)) as index:
        if request.param == "watched":
            index.lister.watch(lambda: None)
        listing = index.lister.listing(None)
        assert (listing.nested, listing.sparse) == ((), ())
        yield repo, index.lister
        index.lister.unwatch()


def test_submodules_and_inner_repositories_are_named(lister_of, make_repo):
    repo, lister = lister_of
    make_repo({"a.py": CODE}, repo.path / "core")
    repo.commit()
    make_repo({"b.py": CODE}, repo.path / "app/loose")
    assert lister.listing(None).nested == ("app/loose", "core")
    assert lister.listing("HEAD").nested == ("core",)


def test_the_files_outside_a_sparse_checkout_are_named(lister_of):
    repo, lister = lister_of
    repo.git("sparse-checkout", "set", "--sparse-index", "app")
    assert lister.listing(None).sparse == ("far/away.py",)
    assert lister.listing("HEAD").sparse == ()
    repo.git("sparse-checkout", "disable")
    repo.git("update-index", "--skip-worktree", "far/away.py")  # It is still there.
    assert lister.listing(None).sparse == ()


def test_the_refusal_names_a_sparse_checkout(lister_of):
    repo, lister = lister_of
    repo.git("sparse-checkout", "set", "docs")
    with pytest.raises(InputError, match=r"sparse checkout leaves out all 2: .*checkout add app`"):
        lister.listing(None)


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_the_refusal_names_the_submodule(make_repo, at):
    repo = make_repo()
    make_repo({"a.py": CODE}, repo.path / "core")
    repo.commit()
    with closing(Index(repo.path)) as index:
        with pytest.raises(InputError, match=r"submodules .*\(core\).*alone: name .*`--repo core`"):
            index.snapshot(at)
        repo.git("clone", "-q", ".", "../clone")
    with pytest.raises(InputError, match="run `git submodule update --init`"):
        Index(repo.path.parent / "clone").snapshot()
