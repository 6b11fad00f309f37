"""Names within one file: scopes, receivers, bases and cycles."""

import pytest

from grepo_indexer.languages.python.linking.resolver import Resolver

READER = """
class Reader:
    def __init__(self): ...
    def __call__(self): ...
    def read(self): ...
    def again(self):
        return self
    @property
    def twin(self) -> "Reader": ...
    @classmethod
    def open(cls):
        return cls()

def helper(): ...
"""


@pytest.fixture
def resolve(snapshot_of):
    """`resolve(source)` gives a resolver, and the nodes of the source by name."""

    def resolver(source):
        snapshot = snapshot_of({"a.py": source})
        return Resolver(snapshot), snapshot.files[0].positions

    return resolver


def named(resolver, nodes):
    return [resolver.snapshot.names[node] for node in nodes]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(): helper()", ["helper"]),
        ("def f(): f()", ["f"]),
        ("def f(): alias = helper; alias()", ["helper"]),
        ("later = partial(helper, 1)\ndef f(): later()", ["helper"]),
        ("def f():\n def inner(): helper()", ["helper"]),
        ("def f(): Reader()", ["Reader", "Reader.__init__"]),
        ("def f(r: Reader): r()", ["Reader.__call__"]),
        ("def f(r: Optional['Reader']): r.read()", ["Reader.read"]),
        ("def f(r: Reader): r.twin.read()", ["Reader.read"]),
        ("def f(): Reader.open().again().read()", ["Reader.open", "Reader.again", "Reader.read"]),
        ("def f():\n with Reader.open() as r: r.read()", ["Reader.open", "Reader.read"]),
        ("r = None\nr = Reader()\ndef f(): r.read()", ["Reader.read"]),
        ("def f(helper): helper()", []),
        ("def f(): helper = other[0]; helper()", []),
        ("def f(): [helper() for helper in items]", []),
        ("def f():\n def helper(): ...\n helper()", []),
        ("def f(): read(); 'helper()'  # helper()", []),
    ],
)
def test_calls(resolve, code, expected):
    resolver, nodes = resolve(READER + code)
    assert sorted(named(resolver, resolver.links(nodes["f"]).calls)) == sorted(expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("def f(self): self.read()", ["Child.read"]),
        ("def f(this): this.again()", ["Reader.again"]),
        ("def f(self): super().read()", ["Reader.read"]),
        ("def f(self): super(Child, self).read()", ["Reader.read"]),
        ("def f(self): self.inner.read()", ["Reader.read"]),
        ("def f(self): self.__class__.open()", ["Reader.open"]),
        ("@classmethod\n def f(klass): klass()", ["Child", "Child.__init__"]),
        ("@staticmethod\n def f(other): other.read()", []),
        ("def f(self): read()", []),
    ],
)
def test_calls_in_a_method(resolve, method, expected):
    child = "class Child(Reader):\n def __init__(self): self.inner = Reader()\n def read(self): ..."
    resolver, nodes = resolve(f"{READER}{child}\n {method}\n")
    assert named(resolver, resolver.links(nodes["Child.f"]).calls) == expected


def test_reads_and_open_calls(resolve):
    code = "import os\ndef f(r: Reader, x): run(helper, r.twin); x.save(); os.getcwd()"
    resolver, nodes = resolve(READER + code)
    links = resolver.links(nodes["f"])
    assert named(resolver, links.reads) == ["Reader", "helper", "Reader.twin"]
    assert links.open == ("save",)


def test_a_shared_base_comes_after_its_heirs(resolve):
    resolver, nodes = resolve("""
        class Top:
            def run(self): ...
        class Left(Top[int]): ...
        class Right(Top):
            def run(self): ...
        class Bottom(Left, Right, metaclass=Top):
            def run(self): ...
        """)
    assert named(resolver, resolver.lineage(nodes["Bottom"])) == ["Bottom", "Left", "Right", "Top"]
    assert resolver.overridden(nodes["Bottom.run"]) == nodes["Right.run"]
    assert resolver.overridden(nodes["Top.run"]) is None


def test_a_nested_class_can_extend_a_global_one_of_its_name(resolve):
    resolver, nodes = resolve("class Meta: ...\nclass Form:\n class Meta(Meta): ...")
    assert named(resolver, resolver.bases(nodes["Form.Meta"])) == ["Meta"]


def test_cycles_give_the_same_answers_in_any_order(resolve):
    source = """
        class A(B):
            def a(self): return self.b().a()
        class B(A):
            def b(self): return self.a().b()
        x = y
        y = x
        def f(): x(); A().b(); B().a()
        """
    forward, nodes = resolve(source)
    backward, _ = resolve(source)
    answers = {node: forward.links(node) for node in nodes.values()}
    assert {node: backward.links(node) for node in reversed(nodes.values())} == answers
    assert sorted(named(forward, answers[nodes["f"]].calls)) == ["A", "A.a", "B", "B.b"]


@pytest.mark.parametrize(
    "link", ["def n{0}(): return n{1}()", "n{0} = n{1}", "class n{0}(n{1}): ..."]
)
def test_a_long_chain_gives_the_same_answers_in_any_order(resolve, link):
    source = "class n0:\n def run(self): ...\n" + "".join(
        link.format(number, number - 1) + "\n" for number in range(1, 300)
    )
    chains = [f"n{number}().run" for number in range(300)]
    (forward, nodes), (backward, _) = resolve(source), resolve(source)
    answers = [forward.evaluate(0, chain) for chain in chains]
    assert [backward.evaluate(0, chain) for chain in reversed(chains)] == answers[::-1]
    assert answers[20].node == nodes["n0.run"]


def test_diamonds_over_a_cycle_are_not_walked_path_by_path(resolve):
    source = "class A0(B0): ...\nclass B0(A0): ...\n" + "".join(
        f"class {name}{level + 1}(A{level}, B{level}): ...\n"
        for level in range(40)
        for name in "AB"
    )
    resolver, nodes = resolve(source)
    assert len(resolver.lineage(nodes["A40"])) == 81
