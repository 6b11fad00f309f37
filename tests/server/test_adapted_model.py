"""Where the front ends use the model that `grepo-train adapt` installed."""

import json
import shutil

import onnx
import pytest

from grepo import Localizer
from grepo_indexer.git.repository import Repository
from grepo_model.ranking.models.adapted import RECORD
from grepo_model.ranking.models.model_file import METADATA_KEY
from grepo_model.ranking.network import BUNDLED_MODEL
from grepo_training.fitting.adapting.storage import install, remove


def adapt(repo, model):
    repository = Repository.find(repo.path)
    return install(repository, model, repository.head())


@pytest.fixture
def is_adapted(crash):
    """The contrary model puts the plain answer last."""

    def check(localizer, at=None):
        found = localizer.localize(crash, at=at)
        assert not [note for note in found.notes if "model" in note]
        return {0: False, len(found.results) - 1: True}[
            [result.name for result in found.results].index("unit_price")
        ]

    return check


def test_an_open_localizer_follows_installing_and_removing(shop, contrary_model, is_adapted):
    with Localizer(shop.path) as localizer, Localizer(shop.path, model=BUNDLED_MODEL) as chosen:
        assert not is_adapted(localizer)
        adapt(shop, contrary_model)
        shutil.rmtree(shop.path / ".git/grepo", ignore_errors=True)
        assert is_adapted(localizer)
        assert not is_adapted(chosen)
        remove(Repository.find(shop.path))
        assert not is_adapted(localizer)


def test_a_revision_needs_its_commit_and_a_worktree_does_not(
    shop, contrary_model, is_adapted, tmp_path
):
    before, own = shop.commit(message="Before"), shop.commit(message="Own")
    adapt(shop, contrary_model)
    after = shop.commit(message="After")
    shop.git("worktree", "add", "-q", "-b", "side", tmp_path / "side", before)
    shop.git("-C", tmp_path / "side", "commit", "-q", "--allow-empty", "-m", "Aside")

    with Localizer(tmp_path / "side") as localizer:
        used = [is_adapted(localizer, at) for at in (before, own, after, "side", None)]

    assert used == [False, True, True, False, True]


def test_status_names_it(grepo, shop, contrary_model):
    path = adapt(shop, contrary_model)
    commit = shop.git("rev-parse", "HEAD")

    text = grepo.text("status", cwd=shop.path)
    chosen = grepo.json("status", "--model", BUNDLED_MODEL, cwd=shop.path)

    assert str(path) in text
    assert f"adapted to this repository at {commit[:7]}" in text
    assert (chosen["model"], chosen["adapted_at"]) == (str(BUNDLED_MODEL), None)


def rewrite(path, **changes):
    record = path.with_name(RECORD)
    record.write_text(json.dumps(json.loads(record.read_text()) | changes))


def test_an_upgrade_of_the_bundled_model_keeps_it(shop, contrary_model, is_adapted):
    rewrite(adapt(shop, contrary_model), parent="00")

    with Localizer(shop.path) as localizer:
        assert is_adapted(localizer)


def give_other_features(path):
    model = onnx.load(path)
    (stored,) = (entry for entry in model.metadata_props if entry.key == METADATA_KEY)
    metadata = json.loads(stored.value)
    metadata["layout"]["nodes"][0] = "unknown"
    stored.value = json.dumps(metadata)
    onnx.save(model, other := path.with_name("other.onnx"))
    repository = Repository.find(path.parents[2])
    install(repository, other, repository.head())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "is damaged"),
        (lambda path: shutil.copy(BUNDLED_MODEL, path), "is damaged"),
        (lambda path: path.with_name(RECORD).write_text("[]"), "is damaged"),
        (lambda path: rewrite(path, commit="HEAD"), "is damaged"),
        (lambda path: rewrite(path, format=2), "has format 2: upgrade"),
        (give_other_features, "cannot run the adapted model"),
    ],
)
def test_an_unusable_one_gives_way_with_a_note(shop, crash, contrary_model, spoil, cause):
    spoil(adapt(shop, contrary_model))

    with Localizer(shop.path) as localizer:
        found = localizer.localize(crash)

    assert found.results[0].name == "unit_price"
    (note,) = (note for note in found.notes if note.startswith("the bundled model is used"))
    assert cause in note
