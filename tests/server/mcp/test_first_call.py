"""A repository that takes long to index: progress, status, cancellation and the time limit."""

import time
from itertools import pairwise

import anyio
import pytest

from grepo import InputError
from grepo.engine import Engine
from grepo.mcp import progress


def test_it_answers_from_what_is_parsed_and_goes_on(connected, hampered, make_huge, crash, until):
    huge = make_huge()

    with connected([*hampered, "--wait=0", "--repo", huge.path]) as agent:
        early = agent.call("localize_bug", issue=crash)
        symbol = agent.call("inspect_symbol", symbol="shop/prices.py::unit_price")
        huge.write({"slow": None})
        until(lambda: agent.call("index_status")["state"] == "current")
        late = agent.call("localize_bug", issue=crash)

    assert early["results"][0]["name"] == late["results"][0]["name"] == "unit_price"
    assert any("indexing is not done" in note for note in early["notes"])
    assert any("indexing is not done" in note for note in symbol["notes"])
    assert not any("indexing is not done" in note for note in late["notes"])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_progress_status_and_cancellation(
    connected, hampered, start_http, make_huge, crash, until, transport, mode
):
    huge, reports = make_huge(), []
    command = [*hampered, "--wait=3600", "--repo", huge.path]

    with connected(start_http(command) if transport == "http" else command, mode) as agent:
        call = agent.start("localize_bug", reports, issue=crash)
        until(lambda: len(reports) >= 3)
        until(lambda: agent.call("index_status")["indexing"].startswith("Parsing: "))
        status = agent.call("index_status")
        assert call.cancel()
        # This has to wait its turn, which would not come for minutes if the first call ran on.
        refusal = agent.refusal("localize_bug", issue=crash, at="v9")

    assert all(one[0] < following[0] for one, following in pairwise(reports))
    assert any(message.startswith("Parsing: ") and done <= end for done, end, message in reports)
    assert status["pending_files"] > 0
    assert status["notes"][0].startswith("indexing is under way")
    assert refusal.startswith("unknown revision 'v9'")


@pytest.mark.parametrize(("left", "wait"), [(3_000, 3600), (30_000, 1200)])
def test_it_waits_less_when_indexing_is_far_from_done(agent_for, tmp_path, monkeypatch, left, wait):
    deadlines = []

    def localize(*_, deadline):
        deadlines.append(deadline)
        raise InputError("that will do")

    monkeypatch.setattr(Engine, "stage", ("Parsing", 10, 10 + left))
    monkeypatch.setattr(Engine, "localize", localize)

    before = time.monotonic()
    agent_for(tmp_path).refusal("localize_bug", issue="It fails")

    assert before <= deadlines[0] - wait <= time.monotonic()


def sent_for(*steps):
    sent = []

    async def send(*report):
        sent.append(report)

    reporter = progress.Reporter(send)
    anyio.run(anyio.to_thread.run_sync, lambda: [reporter(*step) for step in steps])
    return sent


def test_progress_is_throttled_but_for_a_new_stage(monkeypatch):
    monkeypatch.setattr(progress, "_PAUSE_SECONDS", 3600)

    sent = sent_for(*(("Parsing", n, 1000) for n in range(1001)), ("Reading history", 0, 5))

    assert sent == [(0, 1000, "Parsing: 0 of 1,000"), (1001, 1006, "Reading history: 0 of 5")]


def test_progress_rises_when_a_stage_stalls_or_starts_over(monkeypatch):
    monkeypatch.setattr(progress, "_PAUSE_SECONDS", -1)

    sent = sent_for(("Parsing", 4, 9), ("Parsing", 4, 9), ("Parsing", 0, 5), ("Parsing", 5, 5))

    assert [(done, end) for done, end, _ in sent] == [(4, 9), (5, 10), (10, 10)]
