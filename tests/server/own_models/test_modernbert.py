"""A ModernBERT runs from its safetensors, and gives the vectors that transformers does."""

import json

import numpy as np
import pytest

from grepo import InputError
from grepo_model.extras.encoders.loading import load_encoder
from grepo_model.extras.encoders.runtimes import onnx_encoder
from grepo_model.settings.values import Settings

TEXTS = [
    "postman",
    "money price",
    "the cart lines cost money and the postman cannot deliver the receipt",
]
# How each one's mean state starts, at length 1, by `ModernBertModel` of transformers 5.27.
REFERENCE = [
    [0.61173, -0.53204, 0.03767, 0.12184, -0.19878, -0.01326],
    [-0.00604, -0.2757, -0.31879, -0.0174, -0.0888, -0.02983],
    [0.34313, -0.5678, 0.10368, -0.0349, -0.30647, 0.10322],
]


def embedded(folder, device="cpu"):
    return load_encoder(Settings(encoder=str(folder), device=device)).embed_queries(TEXTS)


@pytest.mark.parametrize(
    ("dtype", "prefix"), [("float32", ""), ("float16", "model."), ("bfloat16", "")]
)
def test_for_a_gpu_it_is_exact_and_padding_changes_nothing(
    make_modernbert, tmp_path, monkeypatch, dtype, prefix
):
    on_cpu = onnx_encoder.open_session
    monkeypatch.setattr(onnx_encoder, "has_onnx_gpu", lambda: True)
    monkeypatch.setattr(onnx_encoder, "open_session", lambda model, gpu: on_cpu(model))

    vectors = embedded(make_modernbert(tmp_path / "model", dtype, prefix), "cuda")

    np.testing.assert_allclose(vectors[:, :6], REFERENCE, atol=2e-5)


def test_in_int8_it_is_near(make_modernbert, tmp_path):
    vectors = embedded(make_modernbert(tmp_path / "model"))

    np.testing.assert_allclose(vectors[:, :6], REFERENCE, atol=0.03)


def test_weights_that_are_cut_short_are_named(make_modernbert, tmp_path):
    weights = make_modernbert(tmp_path / "model") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])

    with pytest.raises(InputError, match=f"is damaged, .*: delete {weights} and get it again"):
        embedded(weights.parent)


@pytest.mark.parametrize("other", [{"model_type": "bert"}, {"mlp_bias": True}])
def test_another_design_needs_an_export(make_modernbert, tmp_path, other):
    config = make_modernbert(tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | other))

    with pytest.raises(InputError, match="has no ONNX or GGUF file"):
        embedded(config.parent)
