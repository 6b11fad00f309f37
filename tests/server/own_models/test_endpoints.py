"""How OpenAI-compatible services differ. A local server plays each."""

import json
import time
from email.utils import formatdate

import pytest

ISSUE = "unit_price crashes when count is zero"


def answer(content, finish="stop", **more):
    choice = {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish}
    return 200, {}, json.dumps({"choices": [choice]}).encode()


def error(message, status=400, headers=None):
    return status, headers or {}, json.dumps({"error": {"message": message}}).encode()


def openai_reasoning(body, content):
    if "max_tokens" in body:
        return error("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
    if body.get("reasoning_effort") == "none":
        return error("'reasoning_effort' does not support 'none'. Supported: 'low' and 'high'.")
    if "temperature" in body:
        return error("Unsupported value: 'temperature' does not support 0 with this model.")
    thought = 1500 if body.get("reasoning_effort") == "low" else 50_000
    return answer(content) if body["max_completion_tokens"] > thought else answer("", "length")


def openai_plain(body, content):
    if "reasoning_effort" in body:
        return error("Unrecognized request argument supplied: reasoning_effort")
    assert (body["temperature"], body["seed"]) == (0, 0)
    return answer(content)


def ollama_thinking(body, content):
    if body.get("reasoning_effort") == "none":
        return answer(content)
    return answer("", "length", reasoning="Let me see")


def always_thinking(body, content):
    return answer(
        "" if "max_tokens" in body else content,
        "length" if "max_tokens" in body else "stop",
        reasoning="Let me see",
    )


def thinking_aloud(body, content):
    thought = '<think>Perhaps {"queries": []}'
    return (
        answer(thought, "length") if "max_tokens" in body else answer(f"{thought}</think>{content}")
    )


def refusing_without_a_name(body, content):
    return error("invalid think value") if "reasoning_effort" in body else answer(content)


def cached(shop):
    return list(shop.path.glob(".git/grepo/answers/*.json"))


@pytest.mark.parametrize(
    ("service", "wasted"),
    [
        (openai_reasoning, 3),
        (openai_plain, 1),
        (ollama_thinking, 0),
        (always_thinking, 1),
        (thinking_aloud, 1),
        (refusing_without_a_name, 1),
    ],
)
def test_each_kind_of_model_answers_and_its_ways_are_learnt_once(ask, llm, shop, service, wasted):
    llm.quirk = service

    assert ask(ISSUE, llm="small", llm_url=llm.url).notes == ()
    assert (len(cached(shop)), len(llm.requests)) == (2, 2 + wasted)


@pytest.mark.parametrize(
    ("quirk", "said"),
    [
        (lambda _, content: answer(content, "length"), "was cut off before its answer ended"),
        (lambda _, content: answer(content, "content_filter"), "declined to answer"),
        (lambda *_: answer(None, refusal="I cannot help"), "declined to answer: I cannot help"),
        (lambda *_: answer(None), "gave an empty answer"),
        (lambda *_: answer("", "length", reasoning="Hm"), "spent its tokens on thinking"),
        (lambda *_: error("No\ncredit for secret", 402), "HTTP 402: No credit for (llm-key) ("),
        (lambda *_: (500, {}, b'{"error": "out of\\u001bmemory"}'), r"HTTP 500: out of\x1bmemory"),
        (lambda *_: error("The provider is down", 200), "failed: The provider is down"),
        (lambda *_: error("Slow down", 429, {"Retry-After": 90}), "Slow down (try again in 90 s"),
        (lambda *_: (200, {}, b"<html>"), "does not speak OpenAI's protocol"),
        (lambda *_: (200, {}, b'{"choices": null}'), "does not speak OpenAI's protocol"),
        (lambda _, content: answer(content + " " * 2**21), "does not speak OpenAI's protocol"),
    ],
)
def test_what_is_no_whole_answer_is_named_and_neither_used_nor_kept(ask, llm, shop, quirk, said):
    llm.quirk = quirk

    found = ask(ISSUE, llm_url=llm.url, llm_key="secret")

    (note,) = found.notes
    assert said in note
    assert note.endswith("so the rules alone gave the entities and queries")
    assert cached(shop) == []


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_it_waits_as_long_as_it_is_told_to(ask, llm, monkeypatch, status, as_date):
    after, waits = formatdate(time.time() + 500, usegmt=True) if as_date else 500, []
    troubles = [error("Busy", status, {"Retry-After": after})]
    llm.quirk = lambda *_: troubles and troubles.pop()
    monkeypatch.setattr("grepo_model.extras.llm.backends.openai_client.sleep", waits.append)

    assert ask(ISSUE, llm_url=llm.url, llm_timeout=600).notes == ()
    assert waits == [pytest.approx(500, abs=60 * as_date)]


def test_a_reply_that_trickles_runs_out_of_time(ask, llm):
    llm.quirk = lambda *_: (200, {}, iter(lambda: time.sleep(0.02) or b" ", None))

    assert "ran out of time" in ask(ISSUE, llm="small", llm_url=llm.url, llm_timeout=0.3).notes[0]


def test_a_server_with_no_models_says_so(ask, llm):
    llm.models = []

    assert "has no models (load one there)" in ask(ISSUE, llm_url=llm.url).notes[0]


@pytest.mark.parametrize("key", [None, "secret"])
def test_nothing_from_openais_variables_is_sent(ask, llm, monkeypatch, key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    custom = "X-Team: private\nAuthorization: private\nUser-Agent: private\nHost: private"
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", custom)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{llm.url}/private")

    assert ask(ISSUE, llm_url=llm.url, **({"llm_key": key} if key else {})).notes == ()

    assert {sent for _, sent, _ in llm.requests} == {key and f"Bearer {key}"}
    everything = str((llm.headers, llm.requests)).lower()
    assert "private" not in everything
    assert "x-stainless" not in everything  # They describe this machine.


def test_neither_a_redirect_nor_a_proxy_gets_the_issue(ask, llm, monkeypatch):
    with type(llm)().running() as other:
        llm.quirk = lambda *_: (307, {"Location": f"{other.url}/v1/chat/completions"}, b"")
        monkeypatch.setenv("http_proxy", other.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)

        assert "answered HTTP 307" in ask(ISSUE, llm_url=llm.url).notes[0]
        assert other.requests == []


def test_cached_answers_need_no_client(ask, llm, grepo, shop):
    ask(ISSUE, llm_url=llm.url)

    environment = {"PYTHONPROFILEIMPORTTIME": "1"}
    done = grepo("localize", ISSUE, "--llm-url", llm.url, cwd=shop.path, env=environment)

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported & {"openai", "grepo_model.extras.llm.asking"} == {
        "grepo_model.extras.llm.asking"
    }
