"""Edges that were resolved ahead of time are the ones that a query would find now."""

import random
from pathlib import Path

import pytest

import grepo_indexer
from grepo_indexer.graph.edges import Edges

FILES = {
    "shop/__init__.py": "from shop.cart import *",
    "shop/base.py": "class Base:\n    def save(self): ...\n    def twin(self): return self\n",
    "shop/cart.py": """
        from shop.base import Base

        class Cart(Base):
            def save(self):
                return self.twin().save(), self.unknown.größe()
        """,
    "shop/till.py": "import shop\ndef pay():\n    shop.Cart().twin()\n    return shop.Cart\n",
    "shop/alone.py": "def one(): two()\ndef two(): ...\n",
}


def compare(index):
    """Gives the files whose stored edges hold."""
    snapshot = index.snapshot(tests=False)
    stored, fresh = Edges(snapshot), Edges(snapshot)
    stored.stored = index.stored_edges(snapshot)
    for question in (Edges.links, Edges.lineage, Edges.overridden):
        nodes = range(len(snapshot))
        assert [question(stored, n) for n in nodes] == [question(fresh, n) for n in nodes]
    holds = stored.stored.holds if stored.stored else []
    return {Path(path).stem for path, does in zip(snapshot.paths, holds, strict=False) if does}


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        ({}, {"__init__", "base", "cart", "till", "alone"}),
        (
            {"shop/alone.py": "def zero(): ...\ndef one(): ..."},
            {"__init__", "base", "cart", "till"},
        ),
        ({"shop/base.py": "class Base:\n    def twin(self): ..."}, {"__init__", "alone"}),
        (
            {"shop/base.py": FILES["shop/base.py"].replace("ret", "b = Base(); b.save(); ret")},
            {"__init__", "cart", "till", "alone"},
        ),
        ({"shop/__init__.py": ""}, {"base", "cart", "alone"}),
        ({"shop/base/__init__.py": "class Base: ..."}, set()),
    ],
)
def test_an_edit_voids_only_what_rests_on_it(make_repo, open_index, edit, left):
    repo = make_repo(FILES)
    index = open_index(repo.path)
    index.snapshot()
    index.store_edges()
    repo.write(edit)
    assert compare(index) == left
    index.store_edges()
    assert compare(index) == {"__init__", "base", "cart", "till", "alone"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("__all__ = ['One', 'make']", "__all__ = ['Two', 'make']"),
        ("made = One()", "made = Two()"),
    ],
    ids=["a string", "a local"],
)
def test_a_small_edit_that_others_see_voids_their_edges(make_repo, open_index, before, after):
    kit = """
        __all__ = ['One', 'make']
        class One:
            def run(self): ...
        class Two:
            def run(self): ...
        class Box:
            def __init__(self):
                made = One()
                self.held = made
        def make() -> Box: ...
        """
    user = "from kit import *\ndef use():\n    make().held.run()\n    One()\n"
    repo = make_repo({"kit.py": kit, "user.py": user})
    index = open_index(repo.path)

    def links():
        snapshot = index.snapshot()
        return Edges(snapshot).links(len(snapshot) - 1)

    earlier = links()
    index.store_edges()
    repo.write({"kit.py": kit.replace(before, after)})
    assert links() != earlier
    assert compare(index) == set()


def test_edits_of_real_code(make_repo, open_index):
    root = Path(grepo_indexer.__file__).parent
    files = {f"{path.relative_to(root.parent)}": path.read_bytes() for path in root.glob("g*/*.py")}
    repo, chance = make_repo(files), random.Random(0)
    index = open_index(repo.path)
    index.snapshot()
    for _ in range(6):
        index.store_edges()
        path = chance.choice(sorted(files))
        repo.write({path: b"def added(): ...\n" + files[path].replace(b"def ", b"def x", 3)})
        assert 0 < len(compare(index)) < len(files)


GO = {
    "go.mod": "module example.org/shop\n",
    "cart/cart.go": "package cart\n\nfunc Total() { print() }\n",
    "till.go": 'package shop\n\nimport "example.org/shop/cart"\n\nfunc Pay() { cart.Total() }\n',
    "tool.py": "def one(): print()\n",
}


@pytest.mark.parametrize(
    ("edit", "left"),
    [
        ({}, {"cart", "till", "tool"}),
        ({"cart/cart.go": "package cart\n\nfunc New() {}\nfunc Total() {}\n"}, {"tool"}),
        (
            {"cart/cart.go": "package cart\n\nfunc Total() {\n\tsum := New()\n\tTotal()\n}\n"},
            {"till", "tool"},
        ),
        ({"tool.py": "def one():\n    one()\n"}, {"cart", "till"}),
        ({"go.mod": "module example.org/other\n"}, {"tool"}),
    ],
)
def test_edges_by_name_hold_until_any_interface_changes(make_repo, open_index, edit, left):
    repo = make_repo(GO)
    index = open_index(repo.path)
    index.snapshot()
    index.store_edges()
    repo.write(edit)
    assert compare(index) == left
    index.store_edges()
    assert compare(index) == {"cart", "till", "tool"}


NATIVE = {
    "kit/fast.rs": "#[pyfunction]\nfn add_up() { other() }\nfn take_off() { other() }\n",
    "kit/one.py": "from kit import fast\ndef one(): fast.add_up()\ndef two(): print()\n",
    "kit/two.py": "from kit import fast\ndef three(): fast.take_off()\n",
}


@pytest.mark.parametrize(
    ("path", "before", "after", "callers"),
    [
        ("kit/one.py", "", "", ["one"]),
        ("kit/one.py", "print()", "fast.add_up()", ["one", "two"]),
        ("kit/fast.rs", "fn take", "#[pyfunction]\nfn take", ["one", "three"]),
    ],
)
def test_calls_into_another_language_follow_edits(
    make_repo, open_index, path, before, after, callers
):
    repo = make_repo(NATIVE)
    index = open_index(repo.path)
    index.snapshot()
    index.store_edges()
    repo.write({path: NATIVE[path].replace(before, after)})
    assert "two" in compare(index)
    snapshot = index.snapshot(tests=False)
    edges = Edges(snapshot)
    edges.stored = index.stored_edges(snapshot)
    assert [name for node, name in enumerate(snapshot.names) if edges.links(node).calls] == callers
