"""Turns a small model's safetensors into the files that GREPO runs, for the tests and the results.

    python benchmarks/convert.py intfloat/e5-small-v2 e5-small-v2          # int8 ONNX, in a folder
    python benchmarks/convert.py HuggingFaceTB/SmolLM2-135M-Instruct smol.gguf

It knows BERT and SmolLM's kind of Llama, and takes seconds, with no transformers. For any other
model, use `optimum-cli export onnx` or llama.cpp's `convert_hf_to_gguf.py`.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  It teaches numpy bfloat16.
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from grepo_model.extras.hub import Hosted

Weights = dict[str, NDArray[Any]]


def convert(name: str, target: Path) -> None:
    hosted = Hosted(name)
    settings = [file for file in hosted.files() if file.endswith(".json")]
    source = hosted.download([*settings, "model.safetensors"]).parent
    config = json.loads((source / "config.json").read_bytes())
    weights = load_file(source / "model.safetensors")
    if target.suffix == ".gguf":
        _write_gguf(source, config, weights, target)
    else:
        ignored = shutil.ignore_patterns("*.safetensors")
        shutil.copytree(source, target, ignore=ignored, dirs_exist_ok=True)
        onnx.save(_bert_graph(config, weights), target / "model_quantized.onnx")


def _bert_graph(config: dict[str, Any], weights: Weights) -> onnx.ModelProto:
    """Of onnxruntime's fused operators, with the layers' matrices in int8."""
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def constant(array: NDArray[Any]) -> str:
        constants.append(numpy_helper.from_array(array, f"weight{len(constants)}"))
        return constants[-1].name

    def add(operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(nodes)}"
        nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def fused(operator: str, *inputs: str, **attributes: Any) -> str:
        return add(operator, *inputs, domain="com.microsoft", **attributes)

    def linear(value: str, name: str) -> str:
        matrix = weights[f"{name}.weight"].T
        scale = np.abs(matrix).max(axis=0) / 63  # Seven bits, whose sums AVX2 cannot overflow.
        rounded = np.round(matrix / scale).astype(np.int8)
        given = (rounded, scale, np.zeros(len(scale), np.int8), weights[f"{name}.bias"])
        return fused("DynamicQuantizeMatMul", value, *map(constant, given))

    def normed(value: str, skipped: str, name: str) -> str:
        given = (constant(weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias"))
        epsilon = config["layer_norm_eps"]
        return fused("SkipLayerNormalization", value, skipped, *given, epsilon=epsilon)

    words, places, types = (
        weights[f"embeddings.{kind}_embeddings.weight"]
        for kind in ("word", "position", "token_type")
    )
    mask = add("Cast", "attention_mask", to=TensorProto.INT32)
    state = normed(
        add("Gather", constant(words), "input_ids"),
        add("Gather", constant(places + types[0]), "position_ids"),
        "embeddings",
    )
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = (linear(state, f"{layer}.attention.self.{n}") for n in ("query", "key", "value"))
        heard = fused(
            "MultiHeadAttention", *parts, "", mask, num_heads=config["num_attention_heads"]
        )
        output = f"{layer}.attention.output"
        state = normed(linear(heard, f"{output}.dense"), state, output)
        inner = fused("Gelu", linear(state, f"{layer}.intermediate.dense"))
        state = normed(linear(inner, f"{layer}.output.dense"), state, f"{layer}.output")
    graph = helper.make_graph(
        nodes,
        "bert",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
            for name in ("input_ids", "attention_mask", "position_ids")
        ],
        [helper.make_tensor_value_info(state, TensorProto.FLOAT, ["texts", "tokens", "width"])],
        constants,
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=operators, ir_version=8)


def _write_gguf(source: Path, config: dict[str, Any], weights: Weights, target: Path) -> None:
    is_bert, layers = config["model_type"] == "bert", config["num_hidden_layers"]
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(layers)
    writer.add_head_count(config["num_attention_heads"])
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = sorted(vocabulary := tokenizer["model"]["vocab"], key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if it in special else kinds.NORMAL for it in tokens])
    if is_bert:
        writer.add_layer_norm_eps(config["layer_norm_eps"])
        writer.add_causal_attention(False)
        writer.add_pooling_type(gguf.PoolingType.MEAN)
        writer.add_token_type_count(config["type_vocab_size"])
        writer.add_tokenizer_model("bert")
        # llama.cpp marks where a word starts, and not where it goes on.
        tokens = [it if it in special else it[2:] if it[:2] == "##" else f"▁{it}" for it in tokens]
    else:
        writer.add_head_count_kv(config["num_key_value_heads"])
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_rope_freq_base(config["rope_theta"])
        writer.add_tokenizer_model("gpt2")
        writer.add_tokenizer_pre("smollm")
        writer.add_add_bos_token(False)
    writer.add_token_list(tokens)
    gguf.SpecialVocab(source, load_merges=not is_bert).add_to_gguf(writer, quiet=True)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.BERT if is_bert else gguf.MODEL_ARCH.LLAMA, layers)
    for name, array in weights.items():
        if name.startswith("pooler.") or name.endswith("position_ids"):
            continue
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # It rotates neighbours, not halves.
            half = config["hidden_size"] // config["num_attention_heads"] // 2
            array = array.reshape(-1, 2, half, array.shape[1]).swapaxes(1, 2).reshape(array.shape)
        is_matrix = array.ndim == 2 and not name.startswith(("embeddings.p", "embeddings.t"))
        known = names.get_name(name, (".weight", ".bias"))
        assert known, name
        writer.add_tensor(known, array.astype(np.float16 if is_matrix else np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1], Path(sys.argv[2]))
