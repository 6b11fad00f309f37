import pytest

SOURCE = '''\
def before():
    """Comes first."""


class Reader(Base):
    @retry(3)
    def read(self, path):
        start()
        pass
        def nested():
            pass
        return finish(
    path)

    def close(self):
        """Closes the reader's file.

def in_docstring():
        """
        release()


if WINDOWS:
    def after(): \\
        tidy()
else:
    LIMIT = 1
'''
SPANS = {
    "before": [(1, 2)],
    "Reader": [(5, 20)],
    "Reader.read": [(6, 13)],
    "Reader.close": [(15, 20)],
    "after": [(24, 25)],
}


@pytest.mark.parametrize(
    "statement",
    [
        "size = measure(path,",
        "sizes = [1, {",
        "size = path)",
        'name = "half',
        '"""Half a docstring',
        "'''Half a docstring",
        "if path",
        "for line in",
        "self.",
        "key = lambda",
        "from os import",
        "$ ? \0",
    ],
)
def test_a_half_written_statement_leaves_every_span_whole(parse_text, spans_of, statement):
    source = SOURCE.replace("pass", statement, 1).encode()
    assert not parse_text(source).clean
    assert spans_of(source) == SPANS


@pytest.mark.parametrize(
    ("header", "broken"),
    [
        ("def read(self, path):", "def read(self, path)"),
        ("def read(self, path):", "def read(self,"),
        ("def read(self, path):", "def read"),
        ("class Reader(Base):", "class Reader(Base"),
        ("class Reader(Base):", "class Reader"),
        ("@retry(3)", "@retry(3"),
    ],
)
def test_a_half_written_header_keeps_its_body(spans_of, header, broken):
    assert spans_of(SOURCE.replace(header, broken).encode()) == SPANS


@pytest.mark.parametrize("statement", ["sizes = [1, {", '"""Half a docstring'])
def test_the_code_after_an_error_stays_with_its_function(parse_text, statement):
    parsed = parse_text(SOURCE.replace("pass", statement, 1).encode())
    clean = parse_text(SOURCE.encode())
    assert [scope.calls for scope in parsed.scopes] == [scope.calls for scope in clean.scopes]
    same = parsed.nodes["words"] == clean.nodes["words"]
    assert same[[0, 1, 2, 4, 5]].all()


def test_both_sides_of_a_conflict_are_read(parse_text, spans_of):
    source = """
        def merged():
        <<<<<<< HEAD
            ours()
        ||||||| base
        =======
            theirs()
        >>>>>>> topic
            shared()

        def after(): ...
        """
    assert spans_of(source) == {"merged": [(1, 8)], "after": [(10, 10)]}
    assert parse_text(source).scopes[1].calls == ["ours", "theirs", "shared"]


def test_a_signature_that_lost_its_opening_bracket(spans_of):
    assert spans_of("def read\n    path,\n) -> None:\n    pass\n") == {"read": [(1, 4)]}


def test_an_error_between_definitions_belongs_to_the_module(spans_of):
    source = "def a():\n    pass\nNAMES = [\n    1,\ndef b():\n    pass\n"
    assert spans_of(source) == {"a": [(1, 2)], "b": [(5, 6)]}


@pytest.mark.parametrize(
    "value",
    [
        "(first(a) +\nsecond(a))",
        "a[first(a) -\n  second(a)]",
        "(first(a).  # Why.\n\n# And why.\nsize + second(a))",
        "{first(a):\n\\\nsecond(a)}",
    ],
)
def test_a_line_in_brackets_may_stand_left_of_its_block(parse_text, spans_of, value):
    source = f"class A:\n    def f(self, a):\n        return {value}\n    def g(self): ...\n"
    source += "LAST = 1\n"
    compile(source, "a.py", "exec")
    end = 3 + value.count("\n")
    parsed = parse_text(source.encode())
    assert parsed.clean
    assert parsed.accesses[0].assigns == {"LAST": [[end + 2, end + 2]]}
    assert parsed.nodes["calls"].tolist() == [0, 0, 2, 0]
    assert spans_of(source) == {"A": [(1, end + 1)], "A.f": [(2, end)], "A.g": [(end + 1,) * 2]}
