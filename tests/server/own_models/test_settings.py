"""Where settings come from, who may set what, and what a mistake is told."""

import re
from pathlib import Path

import pytest

from grepo import InputError, Localizer
from grepo_indexer.git.repository import Repository
from grepo_model.settings.sources import NAMES, key_of, read_settings
from grepo_model.settings.values import Settings

URL = "http://localhost:11434/v1"


def of_project(make_repo, table):
    return read_settings(Repository.find(make_repo({"pyproject.toml": table}).path))


def test_an_option_counts_over_the_environment_and_that_over_the_file(user_file, monkeypatch):
    user_file.write_text('device = "cuda"\nllm-timeout = 5\nencoder_length = 32\n')
    monkeypatch.setenv("GREPO_DEVICE", "auto")
    monkeypatch.setenv("GREPO_LLM_TIMEOUT", "7.5")

    chosen = read_settings(None, {"device": "cpu"})

    assert chosen.settings == Settings(device="cpu", llm_timeout=7.5, encoder_length=32)
    assert chosen.origins == {
        "device": "an option",
        "llm_timeout": "the environment",
        "encoder_length": str(user_file),
    }


def test_excludes_add_up(shop, ask, user_file, crash):
    user_file.write_text('exclude = ["prices.py"]')
    shop.write({"pyproject.toml": '[tool.grepo]\nexclude = ["./shop/mail/"]'})

    assert {result.path for result in ask(crash).results} == {"shop/cart.py"}


def test_source_roots_say_where_imports_start(make_repo, grepo):
    repo = make_repo(
        {
            "a/util.py": "def parse(): ...",
            "b/util.py": "def parse(): ...",
            "c/main.py": "import util\n\ndef run():\n    util.parse()\n",
        }
    )
    for root in "ab":
        repo.write({"pyproject.toml": f'[tool.grepo]\nsource-roots = ["{root}"]'})
        callees = grepo.json("show", "run", cwd=repo.path)["callees"]
        assert [callee["path"] for callee in callees] == [f"{root}/util.py"]


def test_a_repository_chooses_nothing_that_loads_or_sends(make_repo):
    keys = [key_of(name) for name in NAMES if name not in ("exclude", "source_roots")]

    chosen = of_project(make_repo, "[tool.grepo]\n" + "".join(f'{k} = "{URL}"\n' for k in keys))

    assert chosen.settings == Settings()
    assert [note.split()[0] for note in chosen.notes] == keys


def test_a_folder_cannot_stand_in_for_a_model_on_the_hub(tmp_path):
    (tmp_path / "acme/model").mkdir(parents=True)

    with pytest.raises(InputError, match=r"write \./acme/model for the path"):
        read_settings(None, {"encoder": "acme/model"}, tmp_path)
    chosen = read_settings(None, {"encoder": "./acme/model"}, tmp_path)
    assert chosen.settings.encoder == str(tmp_path / "acme/model")


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ('[tool.grepo]\nexcludes = ["a"]', "'excludes' in .* is no setting: write exclude$"),
        ('[tool.grepo]\nsource-roots = ["../up"]', "write folders inside the repository"),
        ("[tool.grepo]\nformat = 2", "upgrade grepo-localizer; its settings are ignored"),
        ("[tool.grepo\n", "is not TOML"),
        ("tool.grepo = 1", r"write \[tool.grepo\]"),
    ],
)
def test_a_fault_in_a_repository_is_only_a_note(make_repo, table, said):
    chosen = of_project(make_repo, table)

    assert chosen.settings == Settings()
    assert re.search(said, *chosen.notes)


def test_a_bare_repository_has_those_of_its_head(make_repo, tmp_path):
    repo = make_repo({"pyproject.toml": '[tool.grepo]\nexclude = ["old"]'})
    repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare.git"))

    assert read_settings(Repository.find(tmp_path / "bare.git")).settings.exclude == ("old",)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('encodr = "a/b"', "'encodr' in .*settings.toml is no setting: write encoder$"),
        ('device = "gpu"', "write auto, cpu or cuda"),
        ("llm-context = 12", "write a whole number from 1024"),
        ("llm-timeout = nan", "write a number from"),
        ("encoder = 3", "write text, in quotes"),
        ('llm-url = "localhost:11434"', "write a URL such as"),
        ('llm-url = "http://me:secret@localhost"', "is not usable: write a URL"),
        ("rerank = true", "rerank needs an LLM"),
        ("format = 2", "upgrade grepo-localizer"),
        ("encoder = a/b", r"is not TOML .*line 1"),
    ],
)
def test_a_fault_in_the_users_file_is_refused(user_file, text, said):
    user_file.write_text(text)

    with pytest.raises(InputError, match=said):
        read_settings(None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("heading", ["", "[tool.grepo]\r\n"])
def test_the_file_as_editors_save_it(user_file, encoding, heading):
    user_file.write_bytes(f'{heading}encoder = "./modèle"\r\n'.encode(encoding))

    assert read_settings(None).settings.encoder == str(user_file.parent / "modèle")


def test_a_misspelt_variable_is_named(monkeypatch):
    monkeypatch.setenv("GREPO_ENCODR", "a/b")
    monkeypatch.setenv("GREPO_POLL", "1")

    assert read_settings(None).notes == (
        "GREPO_ENCODR is no setting, and is ignored: write GREPO_ENCODER",
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("small", URL, "secret", True)),
        ({"llm": "large"}, ("large", URL, "secret", True)),
        ({"llm": "none"}, (None, None, None, False)),
        ({"llm": "/models/own.gguf"}, ("/models/own.gguf", None, None, True)),
        ({"llm_url": "http://localhost:8080"}, ("small", "http://localhost:8080/v1", None, True)),
    ],
)
def test_an_endpoint_and_its_key_go_only_where_they_are_meant(user_file, given, expected):
    user_file.write_text(f'llm = "small"\nllm-url = "{URL}"\nllm-key = "secret"\nrerank = true')

    found = read_settings(None, given).settings

    assert (found.llm, found.llm_url, found.llm_key, found.rerank) == expected


def test_an_endpoint_counts_over_an_earlier_none(user_file):
    user_file.write_text('llm = "none"')

    assert read_settings(None, {"llm_url": URL}).settings.llm_url == URL


def test_the_python_api_refuses_a_bad_setting_at_once(tmp_path):
    with pytest.raises(InputError, match="device is 'gpu'"):
        Localizer(tmp_path, device="gpu")


def test_every_setting_is_in_the_manual():
    page = (Path(__file__).parents[3] / "docs/settings.md").read_text(encoding="utf-8")

    assert [name for name in NAMES if f"| `{key_of(name)}` |" not in page] == []
