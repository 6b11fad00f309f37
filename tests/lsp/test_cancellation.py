"""A running search reports its progress, can be stopped, and holds up nothing else."""

import asyncio
import threading
import time
from functools import partial

from grepo.lsp.workspace.repositories import OpenRepository

PRICES = "shop/prices.py"
BEGIN = {
    "kind": "begin",
    "title": "GREPO",
    "cancellable": True,
    "message": "Localizing the issue",
    "percentage": 0,
}


def test_other_requests_are_answered_meanwhile(editor):
    editor.open(PRICES)
    editor.localize(top=1)

    with editor.held_search() as search:
        assert (editor.lens_rows(PRICES), editor.focus()) == ([0], (2, 4))
        assert editor.hover(PRICES, 0) is not None
        assert len(editor.actions(PRICES, (0, 0, 1, 0))) == 1
        assert editor.command("indexStatus")["repository"] == str(editor.root)
        assert editor.command("prepare") is None

    assert editor.result(search)["results"][0]["name"] == "unit_price"


def test_cancelling_the_request_keeps_the_marks(editor):
    editor.localize("Cart.total is wrong", top=1)
    editor.received.clear()

    with editor.held_search(workDoneToken=7) as search:
        editor.notify("$/cancelRequest", {"id": search})
        assert editor.reply(search)["error"]["code"] == -32800

    editor.command("describeSuspect", editor.suspect())  # The engine has finished that search.
    assert (editor.lens_rows(PRICES), editor.lens_rows("shop/cart.py")) == ([], [4])
    assert editor.sent("$/progress") == [
        {"token": 7, "value": BEGIN},
        {"token": 7, "value": {"kind": "end"}},
    ]
    assert editor.sent("window/workDoneProgress/create") == []


def test_cancelling_the_progress(editor):
    with editor.held_search() as search:
        (created,) = editor.sent("window/workDoneProgress/create")
        editor.notify("window/workDoneProgress/cancel", created)
        assert editor.reply(search)["error"]["code"] == -32800

    assert editor.sent("$/progress") == [
        created | {"value": BEGIN},
        created | {"value": {"kind": "end"}},
    ]


def test_a_newer_search_supersedes_an_older(editor):
    with editor.held_search() as older:
        newer = editor.begin("localizeIssue", {"issue": "Cart.total is wrong", "top": 1})
        assert editor.reply(older)["error"] == {
            "code": -32800,
            "message": "a newer command replaced this search",
        }

    assert editor.result(newer)["results"][0]["name"] == "Cart.total"
    assert (editor.lens_rows(PRICES), editor.lens_rows("shop/cart.py")) == ([], [4])


def test_clearing_supersedes_a_search_and_a_refused_one_does_not(editor):
    with editor.held_search() as search:
        editor.refusal("localizeIssue", {"issue": ""})
    editor.result(search)

    with editor.held_search() as search:
        editor.command("clearSuspects")
    assert editor.reply(search)["error"]["code"] == -32800
    assert editor.lenses(PRICES) == []


def test_a_first_index_reports_progress_and_goes_on_after_a_cancel(start, large_shop, crash):
    editor = start(large_shop.path).initialize(options={"statusNotifications": True})

    def states():
        return [status["state"] for status in editor.sent("grepo/status")]

    assert editor.until(states) == ["idle"]
    with editor.gate():
        search = editor.begin("localizeIssue", {"issue": crash}, workDoneToken="first")
        report = editor.until(lambda: editor.sent("$/progress")[1:])[0]["value"]
        editor.until(lambda: "of 254 files" in editor.sent("grepo/status")[-1]["message"])
        editor.notify("$/cancelRequest", {"id": search})
        assert editor.reply(search)["error"]["code"] == -32800

    done = int(report["message"].split()[1])
    assert report == {
        "kind": "report",
        "message": f"Parsing: {done} of 254 files",
        "percentage": 100 * done // 254,
    }
    editor.until(lambda: states()[-1] == "ready")
    assert list(dict.fromkeys(states())) == ["idle", "indexing", "ready"]
    assert editor.command("indexStatus")["pending_files"] == 0


def test_a_lookup_gives_way_to_a_search_and_starts_again(make_shop):
    calls, has_begun, has_stopped = [], threading.Event(), threading.Event()

    def lookup(engine, progress):
        calls.append("lookup")
        if not has_begun.is_set():
            has_begun.set()
            try:
                for step in range(6000):
                    progress("Parsing", step, 6000)
                    time.sleep(0.01)
            finally:
                has_stopped.set()

    def search(engine, progress):
        has_stopped.wait()
        calls.append("search")

    async def both():
        served = OpenRepository(make_shop().path, lambda *state: None)
        looking = asyncio.create_task(served.look_up(lookup))
        await asyncio.to_thread(has_begun.wait)
        await served.search(search, lambda stage: None)
        await looking
        await served.close()

    asyncio.run(both())
    assert calls == ["lookup", "search", "lookup"]


def test_a_lookup_does_not_slip_in_as_a_search_ends(make_shop, monkeypatch):
    monkeypatch.setattr("grepo.lsp.workspace.repositories._LULL_SECONDS", 3600)
    calls = []

    async def two_searches():
        served = OpenRepository(make_shop().path, lambda *state: None)
        search = partial(served.search, lambda *_: calls.append("search"), lambda stage: None)
        first = asyncio.create_task(search())
        looking = asyncio.create_task(served.look_up(lambda *_: calls.append("lookup")))
        await first
        await asyncio.wait([looking], timeout=0.2)
        await search()
        looking.cancel()
        await served.close()

    asyncio.run(two_searches())
    assert calls == ["search", "search"]
