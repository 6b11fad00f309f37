"""Callers, readers and subclasses are searched for, and must be what resolving everything gives."""

import pytest

from grepo_indexer.languages.python.linking import users as graph
from grepo_indexer.languages.python.linking.resolver import Resolver

SOURCES = {
    "pkg/__init__.py": "from .base import helper as assist, Base as Root, café as coffee",
    "pkg/base.py": """
        def helper(): ...
        def café(): ...
        class Base:
            def __init__(self): ...
            def __call__(self): ...
            def run(self): ...
            go = run
            @classmethod
            def make(cls):
                return cls()
            @classmethod
            def kind(cls):
                return cls
        """,
    "pkg/middle.py": """
        from pkg import assist, Root
        shortcut = assist
        def pick():
            chosen = assist
            return chosen
        choose = pick
        class Job(Root):
            def prepare(self):
                step = assist
                self.step = step
            @property
            def action(self):
                return shortcut
        class Late(Job):
            def run(self): ...
        default = Late()
        """,
    "far.py": """
        from pkg import coffee
        from pkg.middle import *
        def by_alias(): shortcut()
        def by_factory(): choose()()
        def by_attribute(job: Job): job.step()
        def by_property(job: Job): job.action()
        def by_subclass(): Late()
        def by_instance(): default()
        def by_class_of_instance(): default.__class__()
        def by_returned_class(): Job.kind()()
        def by_member_alias(job: Job): job.go()
        def by_accent(): coffee()
        def passing(): print(shortcut)
        def unknown(thing): thing.run()
        class Unrelated:
            def run(self): ...
        """,
}


@pytest.fixture
def resolver(snapshot_of):
    return Resolver(snapshot_of(SOURCES))


def named(resolver, nodes):
    return [resolver.snapshot.names[node] for node in nodes]


def users_of(resolver, name):
    found = resolver.users(resolver.snapshot.names.index(name))
    return {kind: named(resolver, nodes) for kind, nodes in found._asdict().items() if nodes}


def test_callers_that_never_spell_the_name(resolver):
    assert users_of(resolver, "helper")["callers"] == ["by_alias", "by_factory", "by_attribute"]
    assert users_of(resolver, "Base.__init__")["callers"][:3] == [
        "by_subclass",
        "by_class_of_instance",
        "by_returned_class",
    ]
    assert users_of(resolver, "Base.__call__")["callers"] == ["by_instance"]


def test_a_call_on_an_unknown_receiver_is_only_possible(resolver):
    found = users_of(resolver, "Base.run")
    assert (found["callers"], found["possible_callers"]) == (["by_member_alias"], ["unknown"])


@pytest.mark.parametrize("most_names", [1, 100])
def test_the_search_misses_nothing(resolver, monkeypatch, most_names):
    monkeypatch.setattr(graph, "_MOST_NAMES", most_names)
    nodes = range(len(resolver.snapshot))
    for node in nodes:
        found = resolver.users(node)
        subclasses = [other for other in nodes if node in resolver.bases(other)]
        readers = [other for other in nodes if node in resolver.links(other).reads]
        assert found.callers == [other for other in nodes if node in resolver.links(other).calls]
        assert found.subclasses == subclasses
        assert found.readers == [other for other in readers if other not in subclasses]


def test_overriders_are_descendants(resolver):
    run = resolver.snapshot.names.index("Base.run")
    assert named(resolver, resolver.overriders(run)) == ["Late.run"]


def test_a_wide_search_forgets_as_it_goes_and_finds_the_same(snapshot_of, monkeypatch):
    tests = {
        f"tests/test_{n}.py": f"from pkg import assist\ndef test_{n}(): assist()" for n in range(40)
    }
    remembering = Resolver(snapshot_of(SOURCES | tests))
    expected = users_of(remembering, "helper")
    monkeypatch.setattr("grepo_indexer.graph.snapshot._MOST_DECODED_BYTES", 0)
    monkeypatch.setattr("grepo_indexer.languages.linker._NODES_PER_SHRINK", 3)
    monkeypatch.setattr("grepo_indexer.languages.linker._MOST_LINKS_IN_SWEEP", 5)
    forgetting = Resolver(snapshot_of(SOURCES | tests))

    assert users_of(forgetting, "helper") == expected

    snapshot = forgetting.snapshot
    assert len(expected["callers"]) == 43
    assert sum(snapshot.files[snapshot.file_numbers[path]].is_decoded for path in tests) <= 3
    assert len(forgetting._links) < 10 < len(remembering._links)
