"""Who reads and assigns module-level names and attributes."""

import pytest

from grepo_indexer.languages.python.linking import variables
from grepo_indexer.languages.python.linking.resolver import Resolver

SOURCES = {
    "pkg/__init__.py": "from .conf import TIMEOUT as WAIT",
    "pkg/conf.py": """
        TIMEOUT = 5
        RETRY = TIMEOUT * 2
        def configure(seconds):
            global TIMEOUT
            TIMEOUT = seconds
        def plain(): return TIMEOUT
        def default(wait=TIMEOUT): ...
        def parameter(TIMEOUT): return TIMEOUT
        def local():
            TIMEOUT = 1
            return TIMEOUT
        def keyword(): return dict(TIMEOUT=1), "TIMEOUT"
        """,
    "pkg/use.py": """
        import pkg
        from pkg import WAIT, conf
        def renamed(): return WAIT.bit_length()
        def dotted(): return conf.TIMEOUT.real
        def through_package(): return pkg.WAIT
        def patch(): conf.TIMEOUT = 0
        def late():
            from .conf import TIMEOUT as T
            return T
        """,
    "star.py": "from pkg.conf import *\ndef starred(): return TIMEOUT",
    "twin.py": "TIMEOUT = 9\ndef other(): return TIMEOUT",
    "circle.py": "from circle import TIMEOUT\ndef circular(): return TIMEOUT",
    "io_.py": """
        class Base:
            def inherited(self): return self.encoding
        class Reader(Base):
            LIMIT = 3
            DOUBLE = LIMIT * 2
            def __init__(self):
                self.encoding, self.size = "ascii", 0
            def decode(self, most=LIMIT): return self.encoding.lower()
            def grow(self): self.size += self.LIMIT
        class Child(Reader):
            def reset(self): self.encoding = None
            def child(self): return self.encoding
        class Shadow(Reader):
            LIMIT = 4
            def shadowed(self): return self.LIMIT
        class Writer:
            def unrelated(self): return self.encoding
        def annotated(reader: Reader): return reader.encoding
        def made(): return Reader().encoding, Child.LIMIT
        def unknown(thing): return thing.encoding
        """,
}


@pytest.fixture(scope="module")
def look_up(snapshot_of):
    snapshot = snapshot_of(SOURCES)

    def look_up(symbol):
        named = variables.named(snapshot, symbol.replace(":", ".").rpartition(".")[2])
        [variable] = [
            one
            for one in named
            if f"{snapshot.path(one.owner)}::{one.qualified(snapshot)}" == symbol
        ]
        uses = variables.uses(Resolver(snapshot), variable)._asdict()
        found = {kind: {snapshot.names[node] for node in nodes} for kind, nodes in uses.items()}
        return found | {"lines": [first for first, _ in named[variable]]}

    return look_up


def test_a_constant(look_up):
    assert look_up("pkg/conf.py::TIMEOUT") == {
        "lines": [1, 5],
        "readers": {
            "",
            "plain",
            "default",
            "renamed",
            "dotted",
            "through_package",
            "late",
            "starred",
        },
        "writers": {"", "configure", "patch"},
        "possible_readers": set(),
    }


def test_an_instance_attribute(look_up):
    assert look_up("io_.py::Reader.encoding") == {
        "lines": [7],
        "readers": {"Base.inherited", "Reader.decode", "Child.child", "annotated", "made"},
        "writers": {"Reader.__init__", "Child.reset"},
        "possible_readers": {"unknown"},
    }


def test_a_class_attribute(look_up):
    found = look_up("io_.py::Reader.LIMIT")
    assert found["readers"] == {"Reader", "Reader.decode", "Reader.grow", "made"}


def test_an_update_both_reads_and_assigns(look_up):
    found = look_up("io_.py::Reader.size")
    assert (found["lines"], found["readers"]) == ([7, 9], {"Reader.grow"})
