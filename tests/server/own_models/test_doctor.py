"""`grepo doctor`, what is told of a missing part, and a default that needs none of them."""

import json
import sys
from importlib.util import find_spec

import pytest

from grepo import GrepoError, InputError
from grepo.cli.diagnosis import Patient, examine
from grepo_model.extras import gguf_file

OPTIONAL = ("faiss", "huggingface_hub", "llama_cpp", "tokenizers", "httpx2", "openai")
OPTIONAL += (
    "grepo_model.extras.encoders",
    "grepo_model.extras.llm",
    "grepo_model.extras.hub",
    "grepo_model.extras.gguf_file",
)


@pytest.fixture(autouse=True)
def home_without_agents(tmp_path, monkeypatch):
    for name in (
        "HOME",
        "USERPROFILE",
        "APPDATA",
        "XDG_CONFIG_HOME",
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
    ):
        monkeypatch.setenv(name, str(tmp_path))


def findings(shop, subject, **given):
    found = examine(Patient(str(shop.path), given))
    return [(state, text) for about, state, text in found if about == subject]


def test_it_shows_each_setting_with_its_origin_but_no_key(grepo, shop, llm, user_file):
    user_file.write_text(f'llm-url = "{llm.url}"\nllm-key = "secret"')

    text = grepo.text("doctor", "--device", "cpu", cwd=shop.path)

    assert f"LLM       ok       {llm.url}/v1 rewrites\n" in text
    assert f'llm-key = "(hidden)"  # {user_file}\n' in text
    assert 'device = "cpu"  # an option\n' in text
    assert "secret" not in text


def test_a_problem_fails_it_and_the_rest_is_still_checked(grepo, shop, user_file):
    user_file.write_text("rerenk = true")

    done = grepo("doctor", "--json", cwd=shop.path)

    states = {one["subject"]: one["state"] for one in json.loads(done.stdout)["findings"]}
    assert (states["Settings"], states["Index"]) == ("problem", "pending")
    assert done.returncode == 1
    assert done.stderr.endswith("is no setting: write rerank\n")


def test_it_follows_an_encoder_from_pending_to_done(shop, ask, encoder, crash):
    assert findings(shop, "Encoder", encoder=encoder)[-1][0] == "pending"
    ask(crash, encoder=encoder)
    assert findings(shop, "Encoder", encoder=encoder)[-1] == (
        "ok",
        "all 7 functions outside tests are embedded",
    )


def test_it_names_an_endpoints_models(shop, llm):
    llm.models = ["a", "b"]

    assert findings(shop, "LLM", llm="c", llm_url=llm.url) == [
        ("problem", f"the LLM at {llm.url}/v1 has the models a, b (set llm to one)")
    ]


@pytest.mark.parametrize(
    ("status", "reply", "said"),
    [
        (400, {"error": {"message": "No JSON schemas here"}}, "HTTP 400: No JSON schemas here"),
        (200, {"choices": [{"message": {"content": ""}}]}, "gave an empty answer"),
        (200, {"choices": [{"message": {"content": "Hello!"}}]}, "does not answer in JSON"),
    ],
)
def test_it_asks_an_endpoint_a_real_question(shop, llm, ask, crash, status, reply, said):
    ask(crash, llm_url=llm.url)
    real = llm.requests[1][2]
    assert findings(shop, "LLM", llm_url=llm.url)[0][0] == "ok"
    assert llm.requests[-1][2] | {"messages": real["messages"]} == real
    llm.quirk = lambda body, content: (status, {}, json.dumps(reply).encode())

    ((state, text),) = findings(shop, "LLM", llm_url=llm.url)

    assert (state, said in text) == ("problem", True)


def test_a_missing_extra_is_told_before_any_download(ask, crash, monkeypatch):
    monkeypatch.setitem(sys.modules, "llama_cpp", None)
    assert find_spec("llama_cpp") is None

    with pytest.raises(GrepoError, match=r"^a GGUF LLM needs .* `pip install '\.\[llm\]'`"):
        ask(crash, llm="acme/large/large.gguf")


def test_a_missing_or_foreign_model_file_is_named(ask, crash, tmp_path, monkeypatch):
    monkeypatch.setattr(gguf_file, "find_spec", lambda name: True)
    path = tmp_path / "own.gguf"

    with pytest.raises(InputError, match=r"own\.gguf does not exist: check the path"):
        ask(crash, llm=path)
    with pytest.raises(InputError, match="own does not exist: check the path"):
        ask(crash, encoder=tmp_path / "own")
    path.write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=r"is no GGUF file: delete .* and get it again"):
        ask(crash, llm=path)


def test_the_default_imports_none_of_it(grepo, shop, crash):
    done = grepo("localize", crash, cwd=shop.path, env={"PYTHONPROFILEIMPORTTIME": "1"})

    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "grepo_model.pipeline" in imported
    assert imported.intersection(OPTIONAL) == set()
