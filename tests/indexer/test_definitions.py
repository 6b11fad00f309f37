from grepo_indexer.languages.parsed import Kind, Trait
from grepo_indexer.languages.python.parsing.extract import parse


def test_nested_functions_and_their_classes_belong_to_the_outer_function(spans_of):
    assert spans_of("""
        class Reader:
            class Meta:
                def label(self): ...

            async def read(self):
                def helper():
                    pass
                class Local:
                    def method(self): ...
        """) == {
        "Reader": [(1, 9)],
        "Reader.Meta": [(2, 3)],
        "Reader.Meta.label": [(3, 3)],
        "Reader.read": [(5, 9)],
    }


def test_a_span_has_the_decorators_but_not_the_comments_around_it(spans_of):
    assert spans_of("""
        # Before.
        @route(
            "/",
        )
        # Between.
        @cache
        def home():
            if ready:
                return (
                    1
                )
                # After.
            # After.

        LIMIT = 1
        """) == {"home": [(2, 11)]}


def test_definitions_are_found_under_any_statement(spans_of):
    assert spans_of("""
        try:
            def fast(): ...
        except ImportError:
            def slow(): ...
        with lock:
            for _ in range(2):
                class Looped: ...
        """) == {"fast": [(2, 2)], "slow": [(4, 4)], "Looped": [(7, 7)]}


TWINS = """
    if WINDOWS:
        def find(): ...
    else:
        def find():
            return 1

    class Box:
        @property
        def size(self): ...
        @size.setter
        def size(self, value): ...
    """


def test_definitions_of_one_name_are_one_node(spans_of):
    assert spans_of(TWINS) == {
        "find": [(2, 2), (4, 5)],
        "Box": [(7, 11)],
        "Box.size": [(8, 9), (10, 11)],
    }


def test_the_span_of_twins_is_the_one_with_the_line_or_else_the_longest(snapshot_of):
    snapshot = snapshot_of({"a.py": TWINS})
    find = snapshot.lookup(0, "find")
    assert (snapshot.span(find), snapshot.span(find, [2])) == ((4, 5), (2, 2))


def test_each_line_has_its_innermost_node(snapshot_of):
    snapshot = snapshot_of({"a.py": "", "b.py": TWINS})
    nodes = [snapshot.node_at(1, line) for line in (2, 3, 7, 11)]
    assert [snapshot.symbol(node) for node in nodes] == [
        "b.py::find",
        "b.py",
        "b.py::Box",
        "b.py::Box.size",
    ]
    assert [snapshot.node_at(1, line) for line in (-1, 0, 12)] == [None, None, None]


def test_kinds_parents_and_traits(parse_text):
    parsed = parse_text('''
        class Box:
            @cached_property
            def size(self):
                return 1
            @retry
            def send(self, body, *parts, **options):
                post(body)
            def draw(self):
                """Subclasses do."""
                raise NotImplementedError
        ''')
    assert parsed.nodes[["kind", "parent", "traits"]].tolist() == [
        (Kind.MODULE, 0, 0),
        (Kind.CLASS, 0, 0),
        (Kind.FUNCTION, 1, Trait.PROPERTY),
        (Kind.FUNCTION, 1, Trait.DECORATED | Trait.FORWARDS),
        (Kind.FUNCTION, 1, Trait.STUB),
    ]
    assert parsed.scopes[3].parameters == ["body", "parts", "options"]


def test_an_empty_file_is_a_module(parse_text):
    parsed = parse_text(b"")
    assert (parsed.clean, parsed.names, parsed.scopes[0].spans) == (True, [""], [[1, 1]])


def test_a_nested_function_and_a_decorators_arguments_do_not_describe_the_outer_one():
    parsed = parse(
        b'@route("/property")\ndef f():\n    def g():\n        return A()\n    return B()\n'
    )
    assert parsed.scopes[1].returns == "B()"
    assert parsed.nodes["traits"][1] == Trait.DECORATED
