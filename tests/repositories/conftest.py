import subprocess
from contextlib import ExitStack, closing
from tempfile import TemporaryDirectory

import pytest

from grepo import Localizer
from grepo_indexer.history import History
from grepo_indexer.index import Index


class User:
    """Keeps a repository open, as a server does, while git changes it."""

    issue = "The total price of a cart is wrong"

    def __init__(self, path):
        self.path = path
        self.index, self.localizer = Index(path), Localizer(path)
        self.history = History(self.index)

    def close(self):
        self.index.close()
        self.localizer.close()

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.path, check=check, capture_output=True)
        return done.stdout.decode().strip()

    def update(self):
        """How many files and commits were not indexed yet."""
        before = self.index.files_parsed
        commits = self.history.extend(self.index.snapshot().listing.commit)
        return self.index.files_parsed - before, commits

    def answer(self, at=None):
        return self.localizer.localize(self.issue, at=at)

    def pasts(self, at=None):
        """The subjects of the commits that changed each function, newest first.

        Those and the ranking must be what a newcomer gets, with an index of its own.
        """
        pasts, answer = self._pasts(at), self.answer(at)
        with (
            TemporaryDirectory() as folder,
            pytest.MonkeyPatch.context() as patch,
            closing(User(self.path)) as newcomer,
        ):
            patch.setenv("GREPO_INDEX_DIR", folder)
            assert (newcomer.answer(at), newcomer._pasts(at)) == (answer, pasts)
        assert {one.name for one in answer.results if one.kind == "function"} == pasts.keys()
        return pasts

    def _pasts(self, at):
        snapshot = self.index.snapshot(at)
        timeline = self.history.timeline(snapshot, None)
        return {
            name: [version.start.subject for version in timeline.versions(node)]
            for node, name in enumerate(snapshot.names)
            if name
        }


@pytest.fixture
def user_of():
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(closing(User(path)))


@pytest.fixture(scope="session")
def edit():
    """`edit(repo, "price", "Round")` rewrites that function, in its own file, and commits."""

    def commit(repo, function, subject):
        source = f"def {function}(cart):\n    return cart.{function}({subject!r})\n"
        return repo.commit({f"shop/{function}.py": source}, subject)

    return commit


@pytest.fixture
def make_shop(make_repo, edit):
    def make():
        repo = make_repo()
        edit(repo, "price", "Add prices")
        edit(repo, "total", "Add totals")
        edit(repo, "price", "Round")
        return repo

    return make


@pytest.fixture
def shop(make_shop):
    return make_shop()


@pytest.fixture
def main():
    """The past of each function of the shop."""
    return {"price": ["Round", "Add prices"], "total": ["Add totals"]}


@pytest.fixture
def user(shop, user_of):
    """Has indexed the shop and asked about it."""
    user = user_of(shop.path)
    assert user.update() == (2, 3)
    user.answer()
    return user
