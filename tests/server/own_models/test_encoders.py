"""An encoder's conventions, its vectors, and what they do to a ranking."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from grepo import GrepoError, InputError, Localizer
from grepo.engine import Engine
from grepo_indexer.index import Index
from grepo_model.extras.devices import open_session
from grepo_model.extras.encoders.conventions import Conventions, read_conventions
from grepo_model.extras.encoders.embeddings import Embeddings
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.encoders.runtimes import onnx_encoder
from grepo_model.settings.sources import settings_from

NO_SHARED_WORD = "The postman loses my invoice"
MANY = {"shop/parts.py": "".join(f"def part{n}():\n    return {n}\n" for n in range(140))}


def scores(found):
    return {result.name: result.score for result in found.results}


def loaded(folder, **given):
    return load_encoder(settings_from({"encoder": folder, **given}))


def embedded(shop, encoder, **given):
    with closing(Engine(shop.path, given={"encoder": encoder, **given})) as engine:
        return engine.update(history=0, precise=False).functions_embedded


def test_it_lifts_what_is_near_in_meaning_and_says_so(shop, ask, encoder):
    shop.commit(MANY)

    without, found = ask(NO_SHARED_WORD), ask(NO_SHARED_WORD, encoder=encoder)

    assert scores(found)["send_receipt"] > 2 * scores(without).get("send_receipt", 0)
    (result,) = (result for result in found.results if result.name == "send_receipt")
    reasons = [reason.text for reason in result.reasons]
    assert "near the issue in meaning: number 1 by the encoder" in reasons
    assert ask(NO_SHARED_WORD, encoder=encoder) == found  # Now from the stored vectors.


def test_only_what_is_alive_at_the_commit_is_found(shop, ask, encoder):
    before = shop.commit()
    shop.commit({"shop/mail/send.py": None})

    assert "send_receipt" in scores(ask(NO_SHARED_WORD, at=before, encoder=encoder))
    assert "send_receipt" not in scores(ask(NO_SHARED_WORD, encoder=encoder))


def test_only_changed_functions_are_embedded_again(shop, encoder):
    prices = shop.path / "shop/prices.py"
    original = prices.read_text()
    assert embedded(shop, encoder) == 7
    assert embedded(shop, encoder) == 0

    prices.write_text("# A line above.\n" + original.replace("EUR", "CHF"))
    assert embedded(shop, encoder) == 1
    prices.write_text(original)
    assert embedded(shop, encoder) == 0
    assert embedded(shop, encoder, encoder_pooling="max") == 7
    shop.git("mv", "shop/prices.py", "shop/money.py")
    assert embedded(shop, encoder) == 2  # The path is a part of the text.


def test_excluded_files_are_not_embedded(shop, ask, encoder):
    assert embedded(shop, encoder, exclude="cart.py") == 3
    with closing(Engine(shop.path, given={"encoder": encoder, "exclude": "*.py"})) as engine:
        engine.prepare()
    assert ask(NO_SHARED_WORD, encoder=encoder, exclude="*.py").results == ()


def test_a_command_answers_while_a_worker_embeds(shop, encoder, grepo, until, processes_in):
    shop.commit(MANY)

    def localize():
        return grepo.json("localize", NO_SHARED_WORD, "--encoder", encoder, cwd=shop.path)

    meanwhile = localize()
    until(lambda: not processes_in(shop.path))
    later = localize()

    assert meanwhile["notes"][0].startswith("ranked without the encoder, which has embedded 0 of")
    assert meanwhile["results"]
    assert "in meaning" not in str(meanwhile)
    assert "in meaning" in str(later)
    assert not [note for note in later["notes"] if "encoder" in note]


def test_a_server_answers_while_a_worker_embeds(shop, encoder, held, until):
    shop.commit(MANY)
    with closing(Index(shop.path)) as index:
        index.snapshot()
        embeddings = Embeddings(index, loaded(encoder))
        with Localizer(shop.path, watch=True, encoder=encoder) as localizer:
            with held(shop, "models"):
                assert "ranked without the encoder" in str(localizer.localize(NO_SHARED_WORD).notes)
            until(lambda: embeddings.survey(index.snapshot()) == (147, 147))
            assert "in meaning" in str(localizer.localize(NO_SHARED_WORD))


def test_damaged_vectors_are_made_again_and_newer_ones_are_left(shop, ask, encoder):
    first = ask(NO_SHARED_WORD, encoder=encoder)
    (store,) = shop.path.glob(".git/grepo/embeddings/*.sqlite")

    store.write_bytes(b"not a database" * 100)
    assert ask(NO_SHARED_WORD, encoder=encoder) == first

    with closing(sqlite3.connect(store)) as db:
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(GrepoError, match="format 2: upgrade grepo-localizer"):
        ask(NO_SHARED_WORD, encoder=encoder)
    assert store.exists()


def test_vectors_of_old_code_go_after_a_month(shop, encoder):
    embedded(shop, encoder)
    (store,) = shop.path.glob(".git/grepo/embeddings/*.sqlite")
    with closing(sqlite3.connect(store)) as db:
        with db:
            db.execute("UPDATE files SET day = day - 31")
        shop.write({"shop/mail/send.py": None})
        embedded(shop, encoder)

        assert db.execute("SELECT count(*) FROM vectors").fetchone() == (6,)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("cls_token", [0, 1, 0, 0, 0]),
        ("lasttoken", [0, 0, 1, 0, 0]),
        ("mean_tokens", [0, 1, 2, 0, 0]),
        ("max_tokens", [0, 1, 1, 0, 0]),
    ],
)
def test_a_models_own_pooling_prefix_and_length(make_encoder, tmp_path, mode, expected):
    files = {
        "1_Pooling/config.json": {f"pooling_mode_{mode}": True, "include_prompt": True},
        "config_sentence_transformers.json": {"prompts": {"query": "invoice ", "passage": "cart "}},
        "sentence_bert_config.json": {"max_seq_length": 3},
    }
    encoder = loaded(make_encoder(tmp_path, files=files))

    (query,) = encoder.embed_queries(["money francs basket"])

    assert query == pytest.approx(expected / np.linalg.norm(expected))
    assert encoder.embed_code([""]).tolist() == [[0, 0, 0, 1, 0]]


def test_a_family_has_conventions_and_settings_count_over_them():
    def of(name, **given):
        return read_conventions(name, None, settings_from(given))

    assert of("intfloat/e5-small-v2") == Conventions("mean", "query: ", "passage: ", 512)
    assert of("Qwen3-Embedding-0.6B-Q8_0.gguf").pooling == "last"
    assert of("e5-small", encoder_pooling="cls", encoder_query_prefix="") == Conventions(
        "cls", "", "passage: ", 512
    )


def test_a_gpus_padded_batches_give_the_same_vectors(encoder, monkeypatch):
    """A session on the CPU stands in for the GPU's."""
    model, texts = loaded(encoder), ["money basket invoice", "cost", "", "francs money"]
    alone = model.embed_code(texts)
    on_gpu = []

    def open_on_cpu(path, *, gpu):
        on_gpu.append(gpu)
        return open_session(path)

    monkeypatch.setattr(onnx_encoder, "has_onnx_gpu", lambda: True)
    monkeypatch.setattr(onnx_encoder, "open_session", open_on_cpu)

    assert model.embed_code(texts, bulk=True) == pytest.approx(alone)
    assert on_gpu == [True]


@pytest.mark.parametrize(
    ("file", "content", "said"),
    [
        ("model.onnx", b"<html>", "is no ONNX model, or is damaged: delete .* and get it again"),
        ("model.onnx", None, "has no ONNX or GGUF file: choose an export"),
        ("tokenizer.json", b"{", "is no tokenizer: delete .* and get it again"),
        ("tokenizer.json", None, "has no tokenizer.json: put it beside"),
        ("config.json", b"[1", "is not readable JSON: delete .* and get it again"),
    ],
)
def test_a_missing_or_damaged_file_is_named(ask, encoder, file, content, said):
    (encoder / file).write_bytes(content) if content else (encoder / file).unlink()

    with pytest.raises(InputError, match=f"^[^\n]*{said}[^\n]*$"):
        ask(NO_SHARED_WORD, encoder=encoder)
