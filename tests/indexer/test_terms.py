import pytest

from grepo_indexer.languages.parsed import Field
from grepo_indexer.terms import hash_term, name_term, split, tokenize


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [
        ("read", (["read"], None)),
        ("__init__", (["init"], None)),
        ("HTTPServer", (["http", "server"], "httpserver")),
        ("parse_utf8", (["parse", "utf"], "parseutf8")),
        ("URLs", (["urls"], None)),
        ("a" * 81, ([], None)),
    ],
)
def test_identifiers_split_into_parts_and_a_whole(identifier, expected):
    assert split(identifier) == expected


def test_spelling_and_plural_do_not_matter():
    assert tokenize(b"parseHeaders").terms.tolist() == tokenize(b"parse_header").terms.tolist()


def test_tokens_know_their_byte_and_escapes_separate_words():
    tokens = tokenize("é = 'one\\nline_end'".encode())
    assert tokens.terms.tolist() == list(map(hash_term, ["one", "line", "end", "lineend"]))
    assert tokens.offsets.tolist() == [6, 11, 11, 11]
    assert tokens.whole.tolist() == [False, False, False, True]


@pytest.fixture(scope="module")
def snapshot(snapshot_of):
    return snapshot_of(
        {
            "a.py": '''
            class Kettle:
                @retry
                def boil(self, litres):
                    """Heats water."""
                    # Slowly.
                    if empty:
                        raise Dry("refill")
                    steam = stove.ignite()
                    return whistle, whistle  # whistle
            '''
        }
    )


def postings(snapshot, word):
    found = snapshot.postings[:]["term"] == name_term(word)
    names = [snapshot.names[node] for node in snapshot.holders(found.nonzero()[0])]
    rows = snapshot.postings[:][found][["fields", "count", "in_code"]].tolist()
    return dict(zip(names, rows, strict=True))


@pytest.mark.parametrize(
    ("word", "fields"),
    [
        ("retry", Field.CODE | Field.DECORATOR),
        ("boil", Field.CODE | Field.NAME),
        ("litres", Field.CODE | Field.SIGNATURE),
        ("water", Field.DOCSTRING),
        ("slowly", Field.COMMENT),
        ("empty", Field.CODE | Field.CONDITION),
        ("refill", Field.STRING | Field.RAISE),
        ("steam", Field.CODE | Field.ASSIGNED),
        ("stove", Field.CODE),
        ("ignite", Field.CODE | Field.CALL),
    ],
)
def test_a_term_has_its_fields_and_belongs_to_the_innermost_node(snapshot, word, fields):
    assert postings(snapshot, word) == {"Kettle.boil": (fields, 1, int(Field.CODE in fields))}


def test_a_method_has_the_name_of_its_class(snapshot):
    assert postings(snapshot, "kettle") == {
        "Kettle": (Field.CODE | Field.NAME, 1, 1),
        "Kettle.boil": (Field.OWNER, 1, 0),
    }


def test_counts_stop_at_a_byte(snapshot_of):
    snapshot = snapshot_of({"a.py": "spam\n" * 300})
    assert postings(snapshot, "spam") == {"": (Field.CODE, 255, 255)}


def test_the_running_text_is_grouped_by_node(snapshot_of):
    snapshot = snapshot_of({"a.py": "first\ndef read_all(): 'text'\nlast\n"})
    words = ["first", "last", "def", "read", "all", "text"]
    assert snapshot.words[:].tolist() == list(map(hash_term, words))
    assert snapshot.word_starts.tolist() == [0, 2, 6]
    assert snapshot.word_fields[:][-1] == Field.DOCSTRING
