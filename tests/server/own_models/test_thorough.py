"""`thorough`: an encoder, by default the recommended one, reads only the leading candidates."""

import json
import os
import re
import sqlite3
import time
from contextlib import closing

import pytest

from grepo import Localizer
from grepo.cli.diagnosis import Patient, examine
from grepo.engine import Engine
from grepo_model.request import Request
from grepo_model.settings.sources import settings_from

RECOMMENDED = "ibm-granite/granite-embedding-small-english-r2"
NO_SHARED_WORD = "The postman loses my invoice"
MANY = {"shop/parts.py": "".join(f"def part{n}():\n    return {n}\n" for n in range(140))}


def scores(found):
    return {result.name: result.score for result in found.results}


def stored(shop, statement="SELECT count(*) FROM vectors"):
    (store,) = shop.path.glob(".git/grepo/embeddings/*.sqlite")
    with closing(sqlite3.connect(store)) as db, db:
        return db.execute(statement).fetchone()


def test_it_brings_an_encoder_unless_one_is_set(encoder):
    def chosen(**given):
        settings = settings_from(given)
        return settings.encoder, settings.encoder_length

    assert chosen(thorough=True) == chosen(thorough="yes", encoder="none") == (RECOMMENDED, 192)
    assert chosen(thorough=True, encoder=encoder, encoder_length=64) == (str(encoder), 64)
    assert chosen(thorough=False) == (None, 96)


def test_it_lifts_what_is_near_in_meaning(shop, ask, encoder):
    without = ask(NO_SHARED_WORD)

    with Localizer(shop.path, thorough=True, encoder=encoder) as localizer:
        found = localizer.localize(NO_SHARED_WORD)
        hinted = localizer.localize(NO_SHARED_WORD, queries="zebra")

    assert scores(found)["send_receipt"] > 1.5 * scores(without)["send_receipt"]
    assert scores(hinted)["send_receipt"] > 1.5 * scores(without)["send_receipt"]
    assert found.notes == without.notes  # Some function is always the nearest.
    assert ask(NO_SHARED_WORD, thorough=True, encoder=encoder) == found  # From stored vectors.


def test_only_the_leaders_are_embedded_and_they_go_after_a_month(shop, ask, encoder):
    shop.commit(MANY)
    with closing(Engine(shop.path, given={"thorough": True, "encoder": encoder})) as engine:
        assert engine.update(history=0, precise=False).functions_embedded == 0
        engine.localize(Request(NO_SHARED_WORD))
        assert stored(shop) == (40 + 1,)  # And the issue, which is its own title.

        stored(shop, "UPDATE files SET day = day - 31")
        shop.write({"shop/new.py": "def one():\n    pass\ndef two():\n    pass\n"})
        engine.localize(Request(NO_SHARED_WORD, under=("shop/new.py",)))
        assert stored(shop) == (2 + 1,)


def test_a_leader_that_is_far_in_meaning_stays_on_the_shortlist(shop, ask, encoder):
    def listed(found):
        shortlisted = {name for file in found.shortlist for name in file.names}
        return shortlisted | scores(found).keys()

    shop.commit(MANY)
    without, found = ask(NO_SHARED_WORD), ask(NO_SHARED_WORD, thorough=True, encoder=encoder)

    assert scores(found) != scores(without)
    assert listed(found) == listed(without)


def test_past_its_deadline_it_uses_only_stored_vectors(shop, ask, encoder):
    without = ask(NO_SHARED_WORD)
    with closing(Engine(shop.path, given={"thorough": True, "encoder": encoder})) as engine:
        late = engine.localize(Request(NO_SHARED_WORD), deadline=time.monotonic())
        found = engine.localize(Request(NO_SHARED_WORD))

        assert late.notes[0] == "ranked without the encoder, for lack of time: ask again"
        assert late.results == without.results
        assert engine.localize(Request(NO_SHARED_WORD), deadline=time.monotonic()) == found


@pytest.fixture
def recommended(hub, make_modernbert, tmp_path):
    hub.serve(RECOMMENDED, make_modernbert(tmp_path / "granite"))
    return hub


def test_the_recommended_one_is_downloaded_once_and_on_request(grepo, shop, recommended, user_file):
    user_file.write_text("thorough = true")
    without = grepo.json("localize", NO_SHARED_WORD, "--no-thorough", cwd=shop.path)
    assert recommended.requests == []

    first = grepo.json("localize", NO_SHARED_WORD, cwd=shop.path)
    recommended.requests.clear()
    user_file.write_text("")
    again = grepo(
        *("localize", NO_SHARED_WORD, "--thorough", "--json"),
        cwd=shop.path,
        env={"PYTHONPROFILEIMPORTTIME": "1"},
    )

    assert without != first == json.loads(again.stdout)
    assert recommended.requests == []
    imported = {line.rpartition("|")[2].strip() for line in again.stderr.splitlines()}
    assert imported.isdisjoint(["torch", "onnx", "safetensors", "faiss"])


@pytest.mark.parametrize("file", ["model.safetensors", "config.json"])
def test_indexing_names_a_download_that_was_cut_short(grepo, shop, recommended, file):
    whole = recommended.files[file]
    recommended.files[file] = whole[:-100]

    line = grepo.refusal("index", "--thorough", code=2, cwd=shop.path)

    recommended.files[file] = whole
    os.remove(re.search("delete (.*) and get it again", line)[1])
    assert grepo.json("localize", NO_SHARED_WORD, "--thorough", cwd=shop.path)["results"]


def test_a_repository_cannot_ask_for_it(shop, ask):
    shop.write({"pyproject.toml": "[tool.grepo]\nthorough = true\n"})

    assert ask(NO_SHARED_WORD).notes[0].startswith("thorough in [tool.grepo] of pyproject.toml is")


def test_the_doctor_waits_for_no_embeddings(shop, encoder):
    found = examine(Patient(str(shop.path), {"thorough": True, "encoder": encoder}))

    last = [(state, text) for subject, state, text in found if subject == "Encoder"][-1]
    assert last == ("ok", "embeds only the first 40 functions of each search")
