import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grepo_indexer.languages.python.linking.resolver import Resolver
from grepo_indexer.languages.python.parsing.extract import parse

SOURCE = b'''\
import os.path as p
from . import a as b
from .a import *

@wrap(1)
class A(B[T], metaclass=M):
    """Text."""
    def __init__(self, x: "A" = None, **k) -> "A":
        self.x = x or A()  # Comment.
        with A() as (y, z):
            return [super().f(i) for i in f"{y.x}"]
    @property
    async def f(self): return lambda q: self.x.f

def g():
    class B(A): ...
    g = g()
'''
PIECES = [
    *(bytes([byte]) for byte in b"()[]{}:@#'\"\\\n\t\r\f\0\xff .,=*"),
    *(b'"""', b"def ", b"class ", b"\n    ", b"=======\n", b"# coding: utf-7\n", "é".encode()),
]
edits = st.tuples(st.integers(0, len(SOURCE)), st.integers(0, 12), st.sampled_from(PIECES))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def assert_consistent(data, snapshot):
    assert len(snapshot.names) == len(snapshot.files[0].scopes) == len(snapshot)
    assert snapshot.nodes["postings"].sum() == len(snapshot.postings)
    assert snapshot.nodes["words"].sum() == len(snapshot.words) == len(snapshot.word_fields)
    lines = data.count(b"\n") + 1
    resolver = Resolver(snapshot)
    for node in range(len(snapshot)):
        assert all(1 <= first <= last <= lines for first, last in snapshot.scope(node).spans)
        assert snapshot.parents[node] <= node
        assert all(0 < callee < len(snapshot) for callee in resolver.links(node).calls)


@seeded
@given(data=st.binary() | st.lists(st.sampled_from([*PIECES, b"a"])).map(b"".join))
def test_any_bytes_give_a_consistent_file(snapshot_of, data):
    assert_consistent(data, snapshot_of({"a.py": data}))


@seeded
@given(changes=st.lists(edits, min_size=1, max_size=6))
def test_mangled_source_gives_a_consistent_file(snapshot_of, changes):
    data = SOURCE
    for start, length, piece in changes:
        data = data[:start] + piece + data[start + length :]
    assert_consistent(data, snapshot_of({"a.py": data}))


@pytest.mark.parametrize(
    "deep",
    [b"(" * 2000 + b")" * 2000, b"f(" * 2000, b"a" + b".b()" * 2000, b"a = " * 2000 + b"1"],
    ids=["brackets", "unclosed", "chain", "assignments"],
)
def test_depth_needs_no_recursion(deep):
    assert parse(deep + b"\ndef after(): ...\n").names == ["", "after"]
