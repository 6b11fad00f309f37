"""An encoder's modules.json, in which sentence-transformers lists the steps to a vector."""

import json

import onnx
import pytest

from grepo import InputError
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.settings.sources import settings_from

TEXT = "invoice money francs"
FIRST_TOKEN = [[0, 1, 0, 0, 0]]
NAMED = ("localize", "The postman loses my invoice", "--encoder", "acme/synonyms")


def modules(*later, pooling=None):
    """The files of a model that pools by its first token, and says so in an unusual folder."""
    steps = [("Transformer", ""), ("Pooling", "pool"), *((kind, f"2_{kind}") for kind in later)]
    listed = [{"type": f"sentence_transformers.models.{k}", "path": path} for k, path in steps]
    return {"modules.json": listed, "pool/config.json": pooling or {"pooling_mode": "cls"}}


def loaded(folder, **given):
    return load_encoder(settings_from({"encoder": folder, **given}))


def serve(hub, files):
    hub.files |= {name: json.dumps(content).encode() for name, content in files.items()}


@pytest.mark.parametrize("mode", ["cls", ["cls"]])
def test_pooling_is_read_where_it_says(make_encoder, tmp_path, mode):
    make_encoder(tmp_path, files=modules("Normalize", pooling={"pooling_mode": mode}))

    assert loaded(tmp_path).embed_code([TEXT]).tolist() == FIRST_TOKEN


def test_an_export_with_its_own_tokenizer_follows_the_folder_above(make_encoder, tmp_path):
    make_encoder(tmp_path, "onnx/model.onnx", modules())
    (tmp_path / "tokenizer.json").rename(tmp_path / "onnx/tokenizer.json")
    stranger = make_encoder(tmp_path / "another")

    assert loaded(tmp_path).embed_code([TEXT]).tolist() == FIRST_TOKEN
    assert loaded(stranger).embed_code([TEXT]).tolist() != FIRST_TOKEN


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (modules("Dense", "Normalize"), "leaves out Dense, which its modules.json lists: export"),
        (modules("LayerNorm"), "leaves out LayerNorm"),
        (modules(pooling={"pooling_mode": ["cls", "mean"]}), "pools by cls and mean"),
        ({"modules.json": modules()["modules.json"]}, r"has no pool/config\.json"),
        ({"modules.json": [1]}, "is no list of modules"),
        (
            modules(pooling={"pooling_mode": "mean", "include_prompt": False})
            | {"config_sentence_transformers.json": {"prompts": {"query": "cart "}}},
            "pools without its prefix",
        ),
    ],
)
def test_what_cannot_be_run_is_refused(make_encoder, tmp_path, ask, files, said):
    with pytest.raises(InputError, match=f"^[^\n]*{said}[^\n]*$"):
        ask(TEXT, encoder=make_encoder(tmp_path / "model", files=files))


def test_an_export_that_holds_its_dense_module_runs(make_encoder, tmp_path):
    model = onnx.load(make_encoder(tmp_path, files=modules("Dense")) / "model.onnx")
    model.graph.output[0].name = "sentence_embedding"
    model.graph.node.extend(
        [
            onnx.helper.make_node(
                "ReduceMax", ["last_hidden_state"], ["pooled"], axes=[1], keepdims=0
            ),
            onnx.helper.make_node("Neg", ["pooled"], ["sentence_embedding"]),
        ]
    )
    onnx.save(model, tmp_path / "model.onnx")

    assert loaded(tmp_path).embed_code(["invoice"]).tolist() == [[0, -1, 0, 0, 0]]


def test_stored_vectors_are_kept_only_if_it_changes_nothing(make_encoder, tmp_path):
    def identity(*arguments, **options):
        return loaded(make_encoder(tmp_path, files=modules(*arguments, **options))).identity

    mean = {"pooling_mode": "mean"}
    before = loaded(make_encoder(tmp_path, files={"1_Pooling/config.json": mean})).identity

    assert identity("Normalize", pooling=mean) == before
    assert identity("Dense", pooling=mean) != before
    assert identity() != before


def test_it_is_downloaded_with_what_it_names(grepo, shop, hub):
    serve(hub, modules())
    grepo.text("index", *NAMED[2:], cwd=shop.path)

    assert "5 dimensions, cls pooling" in grepo.text("doctor", *NAMED[2:], cwd=shop.path)


def test_a_download_that_lacks_it_is_completed(grepo, shop, hub, tmp_path):
    serve(hub, modules("Dense") | {"sentence_bert_config.json": {}})
    grepo("index", *NAMED[2:], cwd=shop.path)
    for file in list(tmp_path.glob("hub/**/snapshots/*/modules.json")):
        file.unlink()

    assert "leaves out Dense" in grepo.refusal("index", *NAMED[2:], cwd=shop.path)


def test_a_model_that_has_none_is_asked_for_it_once(grepo, shop, hub):
    serve(hub, {"sentence_bert_config.json": {}})
    grepo.text("index", *NAMED[2:], cwd=shop.path)
    hub.requests.clear()

    assert "ranked without" not in str(grepo.json(*NAMED, cwd=shop.path)["notes"])
    assert hub.requests == []
