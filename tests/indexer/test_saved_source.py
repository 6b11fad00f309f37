import pytest

from grepo_indexer.parsing.extract import parse

SOURCE = '# One.\nclass Café:\n    def größe(self):\n        return "naïve"\n'


@pytest.mark.parametrize(
    "saved",
    [
        SOURCE.encode("utf-8-sig"),
        SOURCE.encode("utf-16"),
        SOURCE.encode("cp1252"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
    ],
    ids=["bom", "utf-16", "undeclared-cp1252", "crlf", "cr"],
)
def test_encoding_and_line_ends_change_nothing(saved):
    assert parse(saved) == parse(SOURCE.encode())


@pytest.mark.parametrize(
    ("declared", "used"),
    [("koi8-r", "koi8-r"), ("shift_jis", "shift_jis"), ("nonsense", "utf-8"), ("hex", "utf-8")],
)
def test_a_coding_line_is_honoured_if_it_names_an_encoding(spans_of, declared, used):
    source = f"# -*- coding: {declared} -*-\ndef читать(): ...\n".encode(used)
    assert spans_of(source) == {"читать": [(2, 2)]}


def test_a_name_may_have_combining_marks(spans_of):
    assert spans_of("def पढ़ें(): ...") == {"पढ़ें": [(1, 1)]}


@pytest.mark.parametrize("error", [b"", b"\n$"], ids=["clean", "broken"])
def test_tabs_and_form_feeds(spans_of, error):
    source = b"class A:\n\tdef f(self):\n\t\tpass\n\x0c\ndef g():\n\tpass"
    assert spans_of(source + error) == {"A": [(1, 3)], "A.f": [(2, 3)], "g": [(5, 6)]}


def test_python_2(spans_of):
    assert spans_of("""
        def old(a, (b, c)):
            print >>out, "x", `a`, ur"text", 0777L
            try:
                exec "pass" in scope
            except KeyError, error:
                raise ValueError, "bad"

        def after():
            return a <> b
        """) == {"old": [(1, 6)], "after": [(8, 9)]}


def test_newest_syntax(spans_of):
    assert spans_of("""
        type Pair[T = int] = tuple[T, T]

        class Box[T: int = int, *Ts, **P]:
            def get[U](self, key: U, /) -> T:
                match key:
                    case {"a": [first, *_]} if (size := first):
                        return f"{key["a"]!r:>{size}}", t"{key}"
                try:
                    pass
                except* A, B:
                    pass

        def after(): ...
        """) == {"Box": [(3, 11)], "Box.get": [(4, 11)], "after": [(13, 13)]}


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_odd_paths_are_read_and_stubs_are_not(make_repo, open_index, at):
    paths = ["libs/a b/ns/größe.py", "libs/二/ns/it's here.py"]
    repo = make_repo(dict.fromkeys([*paths, "libs/a b/ns/größe.pyi"], "def read(): ..."))
    assert list(open_index(repo.path).snapshot(at).paths) == paths


def test_overloads_are_one_definition(spans_of):
    source = "@overload\ndef read(a: int): ...\n@overload\ndef read(a: str): ...\ndef read(a): 1"
    assert spans_of(source) == {"read": [(1, 2), (3, 4), (5, 5)]}
