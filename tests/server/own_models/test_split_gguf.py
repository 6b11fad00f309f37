"""A GGUF model in several files. test_real_models.py runs one."""

import os

import pytest

from grepo import InputError
from grepo_model.extras import gguf_file
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.llm.asking import load_backend
from grepo_model.settings.sources import settings_from

NAMES = [f"big-0000{number}-of-00003.gguf" for number in (1, 2, 3)]


@pytest.fixture
def parts(tmp_path, monkeypatch):
    monkeypatch.setattr(gguf_file, "find_spec", lambda name: True)
    (folder := tmp_path / "big").mkdir()
    for name in NAMES:
        (folder / name).write_bytes(b"GGUF" + name.encode())
    return [folder / name for name in NAMES]


def identities(path):
    settings = settings_from({"llm": path, "encoder": path})
    return {load_backend(settings).identity, load_encoder(settings).identity}


def test_any_part_or_their_folder_names_the_model(parts):
    assert identities(parts[0]) == identities(parts[2]) == identities(parts[0].parent)
    assert load_encoder(settings_from({"encoder": parts[2]})).path == parts[0]


def test_nothing_stored_is_reused_when_a_later_part_changes(parts):
    before = identities(parts[0])
    parts[2].write_bytes(b"GGUF, tuned")

    assert before.isdisjoint(identities(parts[0]))


@pytest.mark.parametrize("role", ["llm", "encoder"])
def test_a_missing_or_foreign_part_is_named(ask, crash, parts, role):
    parts[1].write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(InputError, match=f"{NAMES[1]} is no GGUF file"):
        ask(crash, **{role: parts[0]})
    parts[1].unlink()
    with pytest.raises(InputError, match=f"is split into 3 files, and lacks {NAMES[1]}: put"):
        ask(crash, **{role: parts[0]})


def test_every_part_is_downloaded_also_after_a_failure(grepo, shop, hub, tmp_path):
    (tmp_path / "llama_cpp.py").touch()  # Downloading needs it only to be there.
    path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
    command = ("index", "--llm", f"acme/synonyms/q4/{NAMES[0]}")
    where = {"cwd": shop.path, "env": {"PYTHONPATH": path}}
    hub.files |= {f"q4/{name}": b"GGUF" + name.encode() for name in NAMES[:2]}

    assert f"cannot download acme/synonyms/q4/{NAMES[2]}" in grepo.refusal(*command, **where)
    hub.files[f"q4/{NAMES[2]}"] = b"GGUF"
    grepo.text(*command, **where)

    assert sorted(file.name for file in tmp_path.glob("hub/**/q4/*.gguf")) == NAMES
