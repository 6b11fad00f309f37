"""A query that cannot wait for a first index is answered from the files that matter most."""

import threading
import time
from contextlib import ExitStack, closing

import pytest

from grepo import InputError
from grepo.background.indexer import BackgroundIndexer
from grepo.engine import Engine
from grepo_indexer.index import Index
from grepo_indexer.storage.deadline import Deadline
from grepo_model.request import Request

PARTS = {f"app/part{n:03}.py": f"def part{n}():\n    return {n}\n" for n in range(400)}
LAST = {
    "zoo/pens.py": "def feed_walrus():\n    pass\n",
    "zoo/zebra.py": "def stripe():\n    pass\n",
}
ASKED = Request('feed_walrus fails\n\n  File "/srv/zoo/zebra.py", line 2, in <lambda>')
LONG_AGO = 0.0


@pytest.fixture
def zoo(make_repo):
    return make_repo(PARTS | LAST).path


def test_the_files_that_the_issue_points_at_are_parsed_first(zoo):
    with closing(Engine(zoo)) as engine:
        found = engine.localize(ASKED, deadline=LONG_AGO)
    assert {result.path for result in found.results[:2]} == LAST.keys()
    assert "searched the 100 files that it has read" in found.notes[0]
    assert "not the other 302" in found.notes[0]


def test_each_query_gets_further_and_the_last_is_like_any_other(zoo):
    with closing(Engine(zoo)) as engine:
        replies = [engine.localize(ASKED, deadline=LONG_AGO) for _ in range(5)]
        assert [len(reply.notes) for reply in replies] == [1, 1, 1, 1, 0]
    with closing(Engine(zoo)) as engine:
        assert engine.localize(ASKED) == replies[-1]


def test_a_symbol_is_found_in_a_hurry(zoo):
    with closing(Engine(zoo)) as engine:
        found = engine.inspect("feed_walrus", deadline=LONG_AGO)
    assert found.path == "zoo/pens.py"
    assert found.notes == ("indexing is not done, so uses in 302 files are missing",)


def test_a_miss_in_a_hurry_is_not_final(zoo):
    unread = "indexing is not done, so 302 files were not searched"
    with closing(Engine(zoo)) as engine, pytest.raises(InputError, match=unread):
        engine.inspect("TUSKS", deadline=LONG_AGO)


def test_the_background_gives_way_and_then_goes_on_by_itself(shop, until):
    turn, attempts = threading.Lock(), []

    def prepare(progress):
        attempts.append("begun")
        while len(attempts) == 1:
            progress("Parsing", 0, 400)
            time.sleep(0.01)

    with (
        closing(Index(shop.path)) as index,
        closing(BackgroundIndexer(index, turn, prepare, warn=attempts.append)) as indexer,
    ):
        until(lambda: attempts)
        with indexer.giving_way(), turn:
            assert attempts == ["begun"]
        until(lambda: attempts == ["begun", "begun"])


def test_what_was_put_off_counts_before_the_background_gets_to_it(zoo, until):
    turn = threading.Lock()
    with closing(Index(zoo)) as index, ExitStack() as stack:
        with turn:
            indexer = BackgroundIndexer(
                index, turn, lambda progress: index.snapshot(progress=progress), warn=print
            )
            stack.callback(indexer.close)
            with index.asked_with({}, Deadline(LONG_AGO, ASKED.issue)):
                index.snapshot()
            assert indexer.stage == ("Parsing", 0, 302)
        until(lambda: indexer.stage is None)
        with turn:
            assert not index.survey().pending
