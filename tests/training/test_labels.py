from contextlib import closing

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.index import Index
from grepo_training.tasks.labels import derive_edits, derive_labels
from grepo_training.tasks.task import Task

CART = b"""\
RATE = 2


class Cart:
    limit = 10

    @property
    def size(self):
        return 0

    @size.setter
    def size(self, value):
        self.stored = value

    def total(self):
        def price(item):
            return item.cost

        return sum(map(price, self))


def checkout(cart):
    return cart.total()
"""
FIXED = CART.replace(b"cart.total()", b"round(cart.total())")
EVERY = ["Cart.size", "Cart.total", "checkout"]


def diff(repo, *command):
    """As bytes, since reading it as text would change its line ends."""
    output = repo.path.parent / "fix.diff"
    repo.git(*command, f"--output={output}")
    return output.read_bytes().decode(errors="replace")


def labels(repo, commit, patch):
    with closing(Index(repo.path, jobs=1)) as index:
        task = Task("1", "acme/shop", commit, "Wrong total", patch)
        return list(derive_labels(index, index.snapshot(commit, tests=False), task))


@pytest.fixture
def labels_of(make_repo):
    def derive(before, after, *options):
        repo = make_repo(before)
        repo.commit(after)
        return labels(repo, "HEAD~", diff(repo, "diff", *options, "HEAD~", "HEAD"))

    return derive


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        (b"item.cost", b"item.price", ["Cart.total"]),
        (b"= value", b"= int(value)", ["Cart.size"]),
        (b"def checkout", b"@cache\ndef checkout", ["checkout"]),
        (b"def checkout", b"def pay", ["checkout"]),
        (b"= value\n", b"= value\n        self.save()\n", ["Cart.size"]),
        (b"class Cart", b"class Basket", ["Cart.size", "Cart.total"]),
        (b"= value\n", b"= value\n\n    def clear(self):\n        pass\n", []),
        (b"return 0", b"return 0  # empty", ["Cart.size"]),
        (b"\n        return sum", b"\n            return sum", ["Cart.total"]),
        (b"item.cost\n\n", b"item.cost  \n", []),
        (b"limit = 10", b"limit = 20", []),
        (b"RATE = 2", b"import os\nRATE = 3", []),
    ],
)
def test_a_function_is_a_label_when_its_text_changes(labels_of, old, new, names):
    found = labels_of({"cart.py": CART}, {"cart.py": CART.replace(old, new)})
    assert found == [f"cart.py::{name}" for name in names]


def test_tests_new_files_and_other_languages_give_no_labels(labels_of):
    before = {"cart.py": "x = 1\n", "tests/test_cart.py": CART, "cart.txt": CART, "logo": b"\0a"}
    after = {"tests/test_cart.py": FIXED, "cart.txt": FIXED, "new.py": "def f(): 0", "logo": b"\0b"}
    assert labels_of(before, after, "--binary") == []


@pytest.mark.parametrize(
    ("after", "names"),
    [
        pytest.param({"cart.py": None}, EVERY, id="deleted"),
        pytest.param({"cart.py": None, "basket.py": CART}, [], id="renamed"),
        pytest.param({"cart.py": None, "basket.py": FIXED}, ["checkout"], id="renamed, edited"),
        pytest.param({"basket.py": FIXED}, [], id="copied, edited"),
    ],
)
def test_whole_files(labels_of, after, names):
    found = labels_of({"cart.py": CART}, after, "--find-copies-harder")
    assert found == [f"cart.py::{name}" for name in names]


@pytest.mark.parametrize(
    "saved",
    [
        pytest.param(lambda text: text.replace(b"\n", b"\r\n"), id="crlf"),
        pytest.param(lambda text: text.replace(b"\n", b"\r"), id="cr"),
        pytest.param(lambda text: text.rstrip(), id="no last newline"),
        pytest.param(lambda text: b"\xef\xbb\xbf" + text, id="bom"),
        pytest.param(lambda text: text.replace(b"RATE", b"\f\nRATE"), id="form feed"),
        pytest.param(
            lambda text: b"# coding: latin-1\n" + text.replace(b"return 0", b"return '\xe9'"),
            id="latin-1",
        ),
    ],
)
def test_source_as_it_is_saved(labels_of, saved):
    found = labels_of({"cart.py": saved(CART)}, {"cart.py": saved(FIXED)}, "-U99")
    assert found == ["cart.py::checkout"]


@pytest.mark.parametrize(
    ("path", "option"),
    [("café.py", "-U0"), ("my shop/the cart.py", "-U3"), ("a/cart.py", "--no-prefix")],
)
def test_unusual_paths_and_diff_options(labels_of, path, option):
    assert labels_of({path: CART}, {path: FIXED}, option) == [f"{path}::checkout"]


def test_a_patch_at_an_offset_labels_the_function_that_it_matches(make_repo):
    repo = make_repo({"cart.py": CART})
    repo.write({"cart.py": FIXED})
    patch = diff(repo, "diff")
    shifted = repo.commit({"cart.py": b"import os\n" * 5 + CART})
    assert labels(repo, shifted, patch) == ["cart.py::checkout"]


def test_a_series_of_commits_is_applied_in_turn(make_repo):
    repo = make_repo({"cart.py": CART})
    repo.commit({"cart.py": None, "basket.py": FIXED})
    repo.commit({"basket.py": FIXED.replace(b"item.cost", b"item.price")})
    patch = repo.git("format-patch", "--stdout", "-2")
    assert labels(repo, "HEAD~2", patch) == ["cart.py::Cart.total", "cart.py::checkout"]


@pytest.mark.parametrize(
    ("path", "cause"), [("cart.py", "hunk 1 .* does not apply"), ("gone.py", "not in the base")]
)
def test_a_patch_for_other_code_is_refused(make_repo, path, cause):
    patch = f"--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n-RATE = 7\n+RATE = 8\n"
    with pytest.raises(InputError, match=cause):
        labels(make_repo({"cart.py": CART}), "HEAD", patch)


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        (b"item.cost", b"item.price", ["Cart.total"]),
        (b"limit = 10", b"limit = 20", ["Cart"]),
        (b"class Cart", b"@final\nclass Cart", ["Cart"]),
        (b"class Cart", b"class Basket", ["Cart", "Cart.size", "Cart.total"]),
        (b"= value\n", b"= value\n\n    def clear(self):\n        pass\n", []),
        (b"RATE = 2", b"RATE = 3", []),
    ],
)
def test_the_grepo_protocol_labels_classes_and_tests_too(make_repo, old, new, names):
    paths = ("cart.py", "tests/test_cart.py")
    repo = make_repo(dict.fromkeys(paths, CART))
    patches = []
    for path in paths:
        repo.commit({path: CART.replace(old, new)})
        patches.append(diff(repo, "diff", "HEAD~", "HEAD"))
    task = Task("1", "acme/shop", "HEAD~2", "Wrong total", *patches)
    with closing(Index(repo.path, jobs=1)) as index:
        found = derive_labels(index, index.snapshot("HEAD~2"), task, "grepo")
    assert list(found) == [f"{path}::{name}" for path in paths for name in names]


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [
        (b"RATE = 2", b"RATE = 3", ["cart.py"]),
        (b"limit = 10", b"limit = 11", ["cart.py::Cart"]),
        (
            b"    def total",
            b"    def clear(self):\n        pass\n\n    def total",
            ["cart.py::Cart"],
        ),
        (b"def checkout", b"def refund():\n    pass\n\n\ndef checkout", ["cart.py"]),
        (b"RATE = 2", b'"""Carts."""\nfrom os import (\n    sep,\n)\nRATE = 2  # Per cent', []),
        (b"return 0", b"return 1", []),
    ],
)
def test_a_place_is_edited_by_its_own_code_or_by_a_new_definition(make_repo, old, new, places):
    repo = make_repo({"cart.py": CART})
    repo.commit({"cart.py": CART.replace(old, new)})
    task = Task("1", "acme/shop", "HEAD~", "Wrong total", diff(repo, "diff", "HEAD~", "HEAD"))

    with closing(Index(repo.path, jobs=1)) as index:
        assert list(derive_edits(index, index.snapshot("HEAD~"), task).places) == places
