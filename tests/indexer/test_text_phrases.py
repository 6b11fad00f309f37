"""The phrases of text files follow the files, whatever is stored."""

import time

import pytest

from grepo_indexer.git import worktree
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of, text_language
from grepo_indexer.storage.deadline import Deadline
from grepo_indexer.texts import phrase_index
from grepo_indexer.texts.words import hashes_of

PAGES = {f"pages/{number}.html": f"<p>page{number}</p>" for number in range(120)}


def holders(index, word, at=None):
    files = index.text_files(index.lister.listing(at), tests=False)
    return sorted(files.paths[file] for file in files.phrases.find(hashes_of([word.encode()]))[0])


@pytest.fixture
def repo(make_repo):
    return make_repo(PAGES)


@pytest.mark.parametrize("count", [1, 60])  # In an overlay, and past one.
def test_edits_are_seen_by_this_process_and_the_next(repo, open_index, count):
    index, edited = open_index(repo.path), list(PAGES)[:count]
    assert holders(index, "page0") == ["pages/0.html"]

    repo.write(dict.fromkeys(edited, "<p>fresh</p>") | {"pages/99.html": None})

    for asked in (index, open_index(repo.path)):
        assert holders(asked, "fresh") == sorted(edited)
        assert holders(asked, "page0") == holders(asked, "page99") == []
        assert holders(asked, "page100") == ["pages/100.html"]
        assert holders(asked, "page0", "HEAD") == ["pages/0.html"]


def test_a_stored_file_is_not_read_again(repo, open_index, monkeypatch):
    monkeypatch.setattr(worktree, "_SETTLED_NS", 0)
    holders(open_index(repo.path), "page0")
    monkeypatch.setattr(worktree, "read", None)
    assert holders(open_index(repo.path), "page0") == ["pages/0.html"]


def test_under_a_watcher_no_edit_is_missed(repo, open_index, monkeypatch):
    monkeypatch.setattr(worktree, "_SETTLED_NS", 0)
    repo.commit({"docs/a.md": "one"})
    index = open_index(repo.path)
    index.lister.watch(lambda: None)
    try:
        assert holders(index, "one") == holders(index, "one") == ["docs/a.md"]
        repo.write({"docs/a.md": "second"})
        with index.asked_with({"docs/a.md": "one"}, None):
            assert holders(index, "one") == ["docs/a.md"]
        assert holders(index, "second") == ["docs/a.md"]
        repo.write({"docs/a.md": "and third"})
        assert holders(index, "third") == ["docs/a.md"]
    finally:
        index.lister.unwatch()


def test_a_damaged_cache_is_made_again(repo, open_index):
    index = open_index(repo.path)
    holders(index, "page0")
    (stored,) = index.store.arrays.glob("*.texts")
    with stored.open("r+b") as file:
        file.write(bytes(stored.stat().st_size // 2))
    assert holders(index, "page0") == holders(open_index(repo.path), "page0") == ["pages/0.html"]


def test_an_unsaved_buffer_counts_while_it_is_given(repo, open_index):
    index = open_index(repo.path)
    with index.asked_with({"pages/0.html": "typed"}, None):
        assert (holders(index, "typed"), holders(index, "page0")) == (["pages/0.html"], [])
    assert (holders(index, "typed"), holders(index, "page0")) == ([], ["pages/0.html"])


def test_a_deadline_leaves_the_rest_for_later(repo, open_index):
    index = open_index(repo.path)
    with index.asked_with({}, Deadline(time.monotonic(), "")):
        assert not index.text_files(index.lister.listing(None), tests=False).phrases.is_whole
    assert len(holders(index, "p")) == len(PAGES)


def test_of_untracked_files_only_programs_and_pages_count(repo, open_index):
    index = open_index(repo.path)
    repo.write(
        dict.fromkeys(["new.sh", "new.html", "local.yaml", "notes.txt", "dump.sql"], "fresh")
    )
    assert holders(index, "fresh") == ["new.html", "new.sh"]
    repo.git("add", "local.yaml")
    assert holders(index, "fresh") == ["local.yaml", "new.html", "new.sh"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(make_repo, open_index, encoding):
    index = open_index(make_repo({"a.sql": "-- Größe\r\nSELECT 1;\r\n".encode(encoding)}).path)
    files = index.text_files(index.lister.listing(None), tests=False)
    assert files.texts(["a.sql"]) == {"a.sql": "-- Größe\nSELECT 1;\n"}
    assert holders(index, "größe") == ["a.sql"]


def test_data_is_read_only_in_part(make_repo, open_index):
    limit, room = phrase_index.LIMITS[Purpose.DATA]
    tables = {f"{number}.csv": "first\n" + "0,\n" * limit + "last\n" for number in range(80)}
    index = open_index(make_repo(tables | {"a.sh": "", "blob.sql": b"\1\2\3\4 first \0"}).path)
    assert (len(holders(index, "first")), holders(index, "last")) == (room // limit, [])


@pytest.mark.parametrize(
    ("path", "purpose", "language"),
    [
        ("pkg/_tree.pyx.tp", Purpose.PROGRAM, "cython"),
        ("bin/deploy", Purpose.PROGRAM, "text"),
        ("app/templates/password_reset.txt", Purpose.MARKUP, "text"),
        ("app/templates/history.html", Purpose.MARKUP, "html"),
        ("Dockerfile.dev", Purpose.CONFIGURATION, "dockerfile"),
        ("web/locales/de.json", Purpose.TRANSLATION, "json"),
        ("docs/index.html", Purpose.DOCUMENTATION, "html"),
        ("app/fixtures/users.json", Purpose.DATA, "json"),
        ("docs/releases/1.0.txt", Purpose.RECORD, "text"),
        ("pnpm-lock.yaml", Purpose.RECORD, "yaml"),
        ("vendor/grid/grid.css", Purpose.RECORD, "css"),
        ("logo.PNG", None, "text"),
    ],
)
def test_what_a_path_says(path, purpose, language):
    assert (purpose_of(path), text_language(path)) == (purpose, language)
