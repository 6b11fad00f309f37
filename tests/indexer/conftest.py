from contextlib import ExitStack, closing
from textwrap import dedent

import pytest

from grepo_indexer.git.listing import Listing
from grepo_indexer.graph.segments.file_table import FileTable, Piece
from grepo_indexer.graph.segments.segment import Segment
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages.python.parsing.extract import parse


def _parse_text(source):
    return parse(source if isinstance(source, bytes) else dedent(source).lstrip("\n").encode())


@pytest.fixture(scope="session")
def parse_text():
    """Text is dedented; bytes are parsed as they are."""
    return _parse_text


@pytest.fixture(scope="session")
def spans_of():
    """The lines of each class and function of a source."""

    def spans(source):
        parsed = _parse_text(source)
        pairs = zip(parsed.names[1:], parsed.scopes[1:], strict=True)
        return {name: [tuple(span) for span in scope.spans] for name, scope in pairs}

    return spans


@pytest.fixture(scope="session")
def snapshot_of():
    """A snapshot of sources by path, with no repository behind it."""

    def snapshot(sources):
        files = {path: _parse_text(source) for path, source in sources.items()}
        listing = Listing(None, dict.fromkeys(files, ""), ())
        return Snapshot(listing, FileTable([Piece.whole(Segment.pack(files, listing.blobs))]))

    return snapshot


@pytest.fixture
def open_index():
    """Like `Index`, and closed after the test."""
    with ExitStack() as stack:
        yield lambda path, **options: stack.enter_context(closing(Index(path, **options)))
