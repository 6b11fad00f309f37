"""An engine that keeps its index current in the background, as in a server."""

import os
import platform
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, closing

import pytest

from grepo import InputError
from grepo.background import tasks
from grepo.engine import Engine
from grepo_indexer.languages.python import LANGUAGE
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

PRICE = Request("unit_price() fails")
PRECISE = Request("unit_price() fails", top=1, precise=True)
BREW = Request("brew_coffee() fails")
COFFEE = {"shop/coffee.py": "def brew_coffee():\n    return 1\n"}


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda repo: stack.enter_context(closing(Engine(repo.path, watch=True)))


@pytest.fixture
def parsed(monkeypatch):
    """The sources that this process parses, each with the name of its thread."""
    seen, parse = [], LANGUAGE.parse

    def spy(data):
        seen.append((data.decode(), threading.current_thread().name))
        return parse(data)

    monkeypatch.setattr(LANGUAGE, "parse", spy)
    return seen


def unwatched(repo, request):
    with closing(Engine(repo.path)) as engine:
        return engine.localize(request)


def names(found):
    return [result.name for result in found.results]


def workers_of(processes_in, repo, kind):
    return [pid for pid, arguments in processes_in(repo.path).items() if kind in arguments]


@pytest.mark.parametrize("at", [None, "old"])
def test_it_answers_without_history_and_says_so_until_it_has_it(
    serve, old_shop, held, crash, until, at
):
    if at:
        old_shop.git("branch", "old")
        old_shop.git("switch", "-q", "--orphan", "empty")
    request = Request(crash, at=at)
    with held(old_shop, "history"):
        engine = serve(old_shop)
        early = engine.localize(request)

    until(lambda: not engine.localize(request).notes)

    (note,) = early.notes
    assert "history" in note
    assert names(early)[0] == "unit_price"
    assert engine.localize(request) == unwatched(old_shop, request)


def test_a_deepened_clone_gets_its_history(serve, old_shop, make_repo, held, processes_in, until):
    clone = make_repo()
    clone.git("pull", "-q", "--depth=1", old_shop.path.as_uri())
    engine = serve(clone)
    until(lambda: (clone.path / ".git/grepo/history.lock").exists())
    until(lambda: not workers_of(processes_in, clone, "history"))

    with held(clone, "history"):
        clone.git("fetch", "-q", "--unshallow", old_shop.path.as_uri())
        assert engine.localize(PRICE).notes

    until(lambda: not engine.localize(PRICE).notes)


@pytest.mark.parametrize("poll", ["", "1"])
def test_a_query_sees_a_save_and_a_checkout_at_once(serve, shop, monkeypatch, poll):
    monkeypatch.setenv("GREPO_POLL", poll)
    before = shop.git("rev-parse", "HEAD").strip()
    engine = serve(shop)
    assert "brew_coffee" not in names(engine.localize(BREW))

    shop.write(COFFEE)
    saved = engine.localize(BREW)
    after = shop.commit()
    committed = engine.localize(BREW)
    shop.git("checkout", "-q", before)
    checked_out = engine.localize(BREW)

    assert (saved.commit, names(saved)[0]) == (before, "brew_coffee")
    assert (committed.commit, names(committed)[0]) == (after, "brew_coffee")
    assert checked_out.commit == before
    assert "brew_coffee" not in names(checked_out)


def test_a_save_is_parsed_before_anybody_asks(serve, shop, parsed, until):
    engine = serve(shop)
    engine.localize(BREW)
    parsed.clear()

    shop.write(COFFEE)
    until(lambda: parsed)

    assert names(engine.localize(BREW))[0] == "brew_coffee"
    assert parsed == [(COFFEE["shop/coffee.py"], "grepo-indexer")]


def test_a_query_waits_for_the_parsing_under_way_and_gets_its_progress(
    serve, shop, parsed, monkeypatch, until
):
    parse, begun, asked, reports = LANGUAGE.parse, threading.Event(), threading.Event(), []
    monkeypatch.setattr(
        LANGUAGE, "parse", lambda data: (begun.set(), asked.wait(300), parse(data))[-1]
    )
    engine = serve(shop)
    until(begun.is_set)

    found = engine.localize(BREW, lambda *report: (reports.append(report), asked.set()))

    assert found.results
    assert reports[0] == ("Parsing", 0, 4)
    assert [thread for _, thread in parsed] == ["grepo-indexer"] * 5


def test_a_worker_that_dies_is_reported_once_and_tried_again(
    serve, old_shop, held, processes_in, until, monkeypatch
):
    failure = "indexing history in the background failed: its process ended with code -9"
    monkeypatch.setattr(tasks, "_RETRY_SECONDS", 0)
    with held(old_shop, "history"):
        engine = serve(old_shop)
        (worker,) = until(lambda: workers_of(processes_in, old_shop, "history"))
        os.kill(worker, signal.SIGKILL)

        until(lambda: failure in engine.localize(PRICE).notes)
        assert failure not in engine.localize(PRICE).notes

    until(lambda: not engine.localize(PRICE).notes)


def test_a_worker_says_why_it_failed(serve, shop, until):
    (shop.path / ".git/grepo/history.lock").mkdir(parents=True)

    (note,) = until(serve(shop).take_notes)

    assert note.startswith("indexing history in the background failed: cannot open ")
    assert "history.lock (Is a directory)" in note


def test_the_background_outlives_a_bug(serve, shop, parsed, monkeypatch, until):
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "prepare", lambda *_: 1 / 0)
        engine = serve(shop)
        (note,) = until(engine.take_notes)

    shop.write(COFFEE)

    assert note.startswith("following the files failed: unexpected ZeroDivisionError")
    until(lambda: (COFFEE["shop/coffee.py"], "grepo-indexer") in parsed)


def test_a_deleted_index_is_rebuilt_with_its_history(serve, old_shop, crash, until):
    expected = unwatched(old_shop, Request(crash))
    engine = serve(old_shop)
    assert engine.localize(Request(crash)) == expected

    (old_shop.path / ".git/grepo").rename(old_shop.path / ".git/gone")

    assert any("was deleted or replaced" in note for note in engine.localize(PRICE).notes)
    until(lambda: engine.localize(Request(crash)) == expected)


def test_python_files_may_come_later(serve, make_repo):
    repo = make_repo()
    engine = serve(repo)
    with pytest.raises(InputError, match="no source files"):
        engine.localize(BREW)

    repo.write(COFFEE)

    assert names(engine.localize(BREW)) == ["brew_coffee"]


def test_jedi_resolves_only_the_files_of_a_precise_query(serve, old_shop, processes_in, until):
    engine = serve(old_shop)
    engine.localize(BREW)
    engine.inspect("Cart.total")  # As for a hover, which nobody has asked for.

    (note,) = (note for note in engine.localize(PRECISE).notes if "Jedi" in note)
    until(lambda: engine.status().precise_files and not processes_in(old_shop.path))

    assert note.startswith("Jedi has resolved 0 of")
    assert engine.status().precise_files == 1
    assert engine.localize(PRECISE).notes[0].startswith("Jedi has resolved 1 of")


def test_jedi_has_low_priority_and_no_query_waits_for_it(serve, shop, held, processes_in, until):
    with held(shop, "precise"):
        engine = serve(shop)
        engine.localize(PRECISE)
        (worker,) = until(lambda: workers_of(processes_in, shop, "precise"))
        until(lambda: os.getpriority(os.PRIO_PROCESS, worker) == min(os.nice(0) + 10, 19))

        assert engine.localize(PRECISE).results

    until(lambda: engine.status().precise_files)
    assert engine.take_notes() == []


def test_closing_stops_jedi_and_deletes_its_files(serve, shop, monkeypatch, tmp_path, until):
    monkeypatch.setattr(tasks, "_GRACE_SECONDS", 300)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    shop.write({f"shop/use{n}.py": f"def use(all):\n    all[{n}].total()\n" for n in range(50)})
    engine = serve(shop)
    engine.inspect("Cart.total", precise=True)
    until(lambda: list(tmp_path.glob("*/tree/shop/use9.py")))

    engine.close()

    assert list(tmp_path.iterdir()) == []


def test_a_file_system_without_locks_stops_no_work(grepo, old_shop):
    program = """if True:
        import errno, fcntl, sys
        def refuse(*_):
            raise OSError(errno.ENOLCK, "No locks available")
        fcntl.flock = refuse
        from grepo.background.worker import main
        sys.exit(main(".", "hook", "waiting"))
    """

    subprocess.run([sys.executable, "-P", "-c", program], cwd=old_shop.path, check=True)

    assert grepo.json("status", cwd=old_shop.path)["indexed_commits"] == 151


def test_closing_leaves_nothing_running(serve, old_shop, held, processes_in, until):
    threads = set(threading.enumerate())
    with held(old_shop, "history"):
        engine = serve(old_shop)
        until(lambda: workers_of(processes_in, old_shop, "history"))

        engine.close()

        assert processes_in(old_shop.path) == {}
        assert set(threading.enumerate()) <= threads
        assert engine.localize(PRICE).notes == ()  # Now it waits for history.


def test_a_program_that_does_not_close_it_ends_quietly(shop):
    program = "import sys, grepo; grepo.Localizer(sys.argv[1], watch=True)"

    done = subprocess.run(
        [sys.executable, "-c", program, shop.path], capture_output=True, timeout=300
    )

    assert (done.returncode, done.stderr) == (0, b"")


def test_queries_do_not_pile_up_decoded_test_files(make_shop, monkeypatch):
    monkeypatch.setattr("grepo_indexer.graph.snapshot._MOST_DECODED_BYTES", 300)
    fruits = ("apple", "cherry", "damson", "fig", "grape", "lemon", "mango", "olive")
    tests = {f"tests/test_{fruit}.py": f"def test_{fruit}(): ..." for fruit in fruits}
    with closing(Engine(make_shop(tests).path)) as engine:
        for fruit in fruits * 2:
            assert engine.localize(Request(f"No {fruit}")).tests[0].name == f"test_{fruit}"
        whole = engine._index.snapshot()
    assert sum(whole.files[whole.file_numbers[path]].is_decoded for path in tests) <= 3


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc is tuned")
def test_a_server_takes_no_huge_pages():
    program = (
        "from grepo.background.tuning import tune_for_serving; tune_for_serving();"
        "print(open('/proc/self/status').read())"
    )
    assert b"THP_enabled:\t0" in subprocess.check_output([sys.executable, "-c", program])
