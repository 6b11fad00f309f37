"""`grepo-train leaders` and `tune-encoder` make a tuning, and `thorough` ranks with it."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from grepo import InputError
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.encoders.runtimes import tuning
from grepo_model.settings.values import Settings
from grepo_training.cli.train import command
from grepo_training.fitting.encoders.leaders import Leaders, read_leaders, write_leaders
from grepo_training.fitting.encoders.tuner import Plan, Tuner

TEXTS = ["cart lines", "price cost", "receipt mailbox deliver", "currency eur money"]
# Each issue is about the function that shares no word with it, and that the network puts last.
ISSUES = {"postman invoice": 3, "francs": 2, "basket": 1, "expensive": 0}


def tasks():
    return [
        Leaders(
            issue, "a/b", False, [issue], TEXTS, [-1.0 * (n == row) for n in range(4)], [row], 1
        )
        for issue, row in ISSUES.items()
    ]


def train(*arguments):
    done = CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.output


def similarities(folder, **settings):
    encoder = load_encoder(Settings(encoder=str(folder), device="cpu", **settings))
    return encoder.embed_queries(list(ISSUES)) @ encoder.embed_code(TEXTS).T


@pytest.fixture
def folder(make_modernbert, tmp_path):
    return make_modernbert(tmp_path / "model")


@pytest.fixture
def tuner(folder):
    tuner = Tuner(str(folder), Plan(rank=4, issue_epochs=40, rate=0.01), "cpu")
    tuner.fit(tasks()).write(folder / "tuning.npz")
    return tuner


def test_what_was_learned_is_what_is_served(folder, tuner):
    scale = load_encoder(Settings(encoder=str(folder), thorough=True)).scale
    served = similarities(folder, thorough=True)

    assert served.argmax(axis=1).tolist() == list(ISSUES.values())
    np.testing.assert_allclose(served, np.stack(list(tuner.lifts(tasks()))) / scale, atol=0.06)


def test_only_thorough_with_the_models_own_conventions_is_tuned(folder, tuner):
    for settings in ({}, {"thorough": True, "encoder_pooling": "mean"}):
        assert similarities(folder, **settings).argmax(axis=1).tolist() != list(ISSUES.values())


def test_a_new_tuning_takes_no_stored_vector_and_counts_by_its_scale(folder, ask, shop):
    def scores():
        found = ask("postman invoice", thorough=True, encoder=folder)
        return {it.name: it.score for it in found.results}

    untuned, plain = scores(), {it.name: it.score for it in ask("postman invoice").results}
    learned = Tuner(str(folder), Plan(rank=4, issue_epochs=40, rate=0.01), "cpu").fit(tasks())
    replace(learned, scale=1e-6).write(folder / "tuning.npz")

    assert scores() == pytest.approx(plain, abs=1e-3)
    assert untuned != pytest.approx(plain, abs=1e-3)
    assert len(list(shop.path.glob(".git/grepo/embeddings/*.sqlite"))) == 2


def test_the_bundled_tuning_is_only_for_its_own_weights(folder, tuner, tmp_path, monkeypatch):
    moved = (folder / "tuning.npz").rename(tmp_path / "bundled.npz")
    assert tuning.tuning_for(folder / "model.safetensors") is None

    monkeypatch.setattr(tuning, "BUNDLED_TUNING", moved)
    assert similarities(folder, thorough=True).argmax(axis=1).tolist() == list(ISSUES.values())


def test_a_tuning_that_does_not_fit_is_named(folder, tuner, make_modernbert, tmp_path):
    saved = (folder / "tuning.npz").read_bytes()
    other = make_modernbert(tmp_path / "other", "float16")
    (other / "tuning.npz").write_bytes(saved)
    with pytest.raises(InputError, match=r"tuning\.npz was made for other weights"):
        similarities(other, thorough=True)

    for broken in (saved[:-100], b"", b"not a tuning"):
        (folder / "tuning.npz").write_bytes(broken)
        with pytest.raises(InputError, match=r"cannot be read: delete .*tuning\.npz"):
            similarities(folder, thorough=True)

    np.savez(folder / "tuning.npz", format=2)
    with pytest.raises(InputError, match="from a newer release"):
        similarities(folder, thorough=True)


def test_from_a_repositorys_fixes_to_a_tuning(shop, folder, tmp_path):
    path = next(it for it in shop.path.glob("shop/*.py") if "def unit_price" in it.read_text())
    head, _, rest = path.read_text().partition("def unit_price")
    signature, _, body = rest.partition("\n")
    path.write_text(f"{head}def unit_price{signature}\n    assert True\n{body}")
    shop.commit(message="Fix the price of an empty basket")
    repos, mined, leaders = tmp_path / "repos", tmp_path / "tasks.jsonl", tmp_path / "leaders"
    repos.mkdir()
    (repos / "acme__shop").symlink_to(shop.path)
    train("mine", "acme/shop", "--repos", repos, "--limit", 1, "--out", mined)
    given = ("--tasks", mined, "--repos", repos, "--jobs", 1)
    train("prepare", *given, "--out", tmp_path / "prepared")

    alone = ("--data", tmp_path / "prepared", "--out", leaders, "--mine-from", "HEAD")
    with pytest.raises(InputError, match="add --mine"):
        train("leaders", *given, *alone)
    for added in (1, 0):
        said = train("leaders", *given, "--data", tmp_path / "prepared", "--out", leaders)
        assert f"Added {added} tasks" in said
    (task,) = read_leaders(leaders)
    said = train(
        *("tune-encoder", "--leaders", leaders, "--validation", leaders, "--device", "cpu"),
        *("--encoder", folder, "--out", folder / "tuning.npz"),
    )

    assert task.logits == sorted(task.logits, reverse=True)
    assert ["unit_price" in task.texts[row] for row in task.edited] == [True]
    assert "1 tasks: Acc@1 " in said
    assert load_encoder(Settings(encoder=str(folder), thorough=True)).scale > 0


def test_an_edited_function_beyond_the_leaders_is_a_miss():
    task = tasks()[0]._replace(label_count=2)

    assert task.scored()["mrr"] == 1 / 4
    lifted = task.scored(np.array([0, 0, 0, 2.0]))
    assert (lifted["function_acc@1"], lifted["function_acc@10"]) == (1, 0)


def test_what_cannot_be_tuned_or_read_is_named(encoder, folder, tmp_path):
    with pytest.raises(InputError, match="cannot be tuned"):
        Tuner(str(encoder), Plan(), "cpu")
    with pytest.raises(InputError, match="no task has an edited function"):
        Tuner(str(folder), Plan(), "cpu").fit([tasks()[0]._replace(edited=[])])
    with pytest.raises(InputError, match="holds no leaders"):
        read_leaders(tmp_path)

    write_leaders(file := tmp_path / "a__b.jsonl.gz", tasks()[:1])
    record = json.loads(gzip.decompress(file.read_bytes()))
    for change, cause in (
        ({"text_format": 0}, "not this release's leaders"),
        ({"logits": [float("nan")] * 4}, "logits is damaged"),
        ({"edited": [4]}, "its texts and numbers do not match"),
    ):
        file.write_text(json.dumps(record | change))
        with pytest.raises(InputError, match=f"line 1: {cause}"):
            read_leaders(tmp_path)
