"""A folder is all that a language needs. Languages are found once, so each test has a process."""

import json
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

WITH_TOY = f"""
import json, sys
from grepo_indexer import languages
languages.__path__.append({str(Path(__file__).with_name("folders"))!r})

from grepo_indexer.graph.edges import Edges
from grepo_indexer.index import Index

index = Index(sys.argv[1])
snapshot = index.snapshot()
edges = Edges(snapshot)

def node(name): return snapshot.names.index(name)
def names(nodes): return [snapshot.names[node] for node in nodes]
def show(*values): print(json.dumps(values))
"""
CART = """
    func (Cart) total: add_tax(self.net())
    type Cart
    func add_tax: round(amount * vat_rate)
    func (Cart) net: sum(prices)
    test rounds_the_vat: add_tax(vat_rate)
    """
BOTH = '"""\nfunc in_toy: 1\n"""\ndef in_python(): pass\n'
FILES = {
    "shop/cart.toy": CART,
    "shop/discounts.toy": "func (Cart) discounted: self.total() - coupon",
    "shop/invoice.py": "def print_invoice(vat_rate):\n    return add_tax(vat_rate)\n",
    "both.py": BOTH,
    "both.toy": BOTH,
}


@pytest.fixture
def repo(make_repo):
    return make_repo(FILES)


@pytest.fixture
def run(repo):
    def shown(code):
        command = [sys.executable, "-c", WITH_TOY + dedent(code) + "\nindex.close()", repo.path]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return shown


def test_one_blob_is_parsed_and_kept_once_for_each_language(run):
    code = """
        index.prune()
        show([file.names for file in snapshot.files[:2]], index.files_parsed)
        """
    assert run(code) == [[["", "in_python"], ["", "in_toy"]], 5]
    assert run(code) == [[["", "in_python"], ["", "in_toy"]], 0]


def test_pruning_compares_versions_within_a_language(run):
    assert run("""
        with index.store.writing() as db:
            for parser in ("0 stemmer 0 toy", "3 stemmer 0 toy", "3 stemmer 0", "1 stemmer 0 ada"):
                db.execute("INSERT INTO parsed (blob, parser) SELECT blob, ? FROM uses", (parser,))
        index.prune()
        with index.store.reading() as db:
            rows = db.execute("SELECT parser FROM parsed WHERE clean IS NULL")
            show(*sorted({parser for (parser,) in rows}))
        """) == ["1 stemmer 0 ada", "3 stemmer 0 toy"]


def test_an_owner_need_not_enclose_its_members_or_share_their_file(run):
    assert run("""
        show(
            names(snapshot.members(node("Cart"))),
            names(edges.links(node("Cart.total")).calls),
            names(edges.users(node("Cart.total")).callers),
            names(edges.users(node("add_tax")).callers),
        )
        """) == [
        ["Cart.total", "Cart.net"],
        ["add_tax", "Cart.net"],
        ["Cart.discounted"],
        ["Cart.total", "rounds_the_vat"],
    ]


def test_history_follows_its_definitions(repo, run):
    repo.commit({"shop/cart.toy": CART.replace("sum(", "total_of(")}, "Sum exactly")
    repo.write({"shop/discounts.toy": "func (Cart) discounted: self.total()"})
    assert run("""
        from grepo_indexer.history import History

        timeline = History(index).timeline(snapshot, None)
        show(
            [version.start.subject for version in timeline.versions(node("Cart.net"))],
            [version.start.subject for version in timeline.versions(node("Cart.total"))],
            list(timeline.uncommitted),
        )
        """) == [["Sum exactly", "Change"], ["Change"], [["shop/discounts.toy", "Cart.discounted"]]]


def test_it_is_ranked_beside_python_and_its_inline_tests_are_tests(run):
    results, tests, with_tests, by_path = run("""
        from grepo_model.pipeline import Pipeline
        from grepo_model.request import Request

        def ask(issue="add_tax() rounds the VAT wrongly for a vat_rate of 7", **options):
            return Pipeline(index).localize(Request(issue, **options))

        show(
            [result.name for result in ask().results],
            [test.name for test in ask().tests],
            [result.name for result in ask(include_tests=True).results],
            ask("Something is off in shop/cart.toy:4").results[0].name,
        )
        """)
    assert results[0] == "add_tax"
    assert "print_invoice" in results
    assert "rounds_the_vat" not in results
    assert "rounds_the_vat" in with_tests
    assert tests == ["rounds_the_vat"]
    assert by_path == "Cart.net"
