import sqlite3
from contextlib import closing

import pytest

from grepo_indexer.languages.python.parsing.extract import parse
from grepo_indexer.storage.store import checksum
from grepo_indexer.terms import STEMMER_VERSION

SOURCE = '# One.\nclass Café:\n    def größe(self):\n        return "naïve"\n'


@pytest.mark.parametrize(
    "saved",
    [
        SOURCE.encode("utf-8-sig"),
        SOURCE.replace("\n", "\r\n").encode(),
        SOURCE.replace("\n", "\r").encode(),
    ],
    ids=["bom", "crlf", "cr"],
)
def test_a_bom_and_line_ends_change_nothing(make_repo, open_index, saved):
    snapshot = open_index(make_repo({"a.py": saved}).path).snapshot()
    assert snapshot.files[0] == parse(SOURCE.encode())


@pytest.mark.parametrize("encoding", ["koi8-r", "shift_jis"])
def test_a_coding_line_is_honoured_in_a_file_and_in_its_buffer(make_repo, open_index, encoding):
    source = f"# -*- coding: {encoding} -*-\ndef читать(): ...\n"
    index = open_index(make_repo({"a.py": source.encode(encoding)}).path)
    assert index.snapshot().files[0].names == ["", "читать"]
    with index.asked_with({"a.py": source + "def писать(): ...\n"}, None):
        assert index.snapshot().files[0].names == ["", "читать", "писать"]


REFUSED = {
    "utf_16.py": SOURCE.encode("utf-16"),
    "undeclared.py": SOURCE.encode("cp1252"),
    "further_down.py": f"\n\n\n{SOURCE}".encode("cp1252"),
    "unknown.py": f"# coding: nonsense\n{SOURCE}".encode(),
    "no_text.py": f"# coding: hex\n{SOURCE}".encode(),
    "misdeclared.py": f"# coding: ascii\n{SOURCE}".encode(),
}
WHY = "not in UTF-8 or a declared encoding, so Python refuses it: save it as UTF-8"


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_what_python_cannot_decode_is_skipped(make_repo, open_index, at):
    for data in REFUSED.values():
        with pytest.raises(SyntaxError):
            compile(data, "a.py", "exec")
    snapshot = open_index(make_repo(REFUSED | {"a.py": SOURCE}).path).snapshot(at)
    assert (list(snapshot.paths), snapshot.skipped) == (["a.py"], dict.fromkeys(REFUSED, WHY))


def test_a_parse_that_guessed_the_encoding_is_not_used(make_repo, open_index):
    repo = make_repo({"a.py": SOURCE})
    index = open_index(repo.path)
    index.snapshot()
    index.close()
    saved = SOURCE.encode("cp1252")
    (repo.path / "a.py").write_bytes(saved)
    blob = index.repository.blob_id(saved)
    with closing(sqlite3.connect(index.store.path)) as db, db:  # The row that parser 2 wrote.
        _, _, *content, _ = db.execute("SELECT * FROM parsed").fetchone()
        row = blob, f"2 stemmer {STEMMER_VERSION}", checksum(blob, *content)
        db.execute("UPDATE parsed SET blob = ?, parser = ?, checksum = ?", row)
    assert open_index(repo.path).snapshot().skipped == {"a.py": WHY}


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
