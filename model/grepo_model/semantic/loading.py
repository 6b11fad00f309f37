"""From the setting `encoder` to an Encoder. Its weights are read when it is first used."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_model.devices import has_onnx_gpu
from grepo_model.gguf_file import find_gguf
from grepo_model.hub import Hosted, NotDownloadedError, local_path
from grepo_model.semantic.conventions import CONFIG_FILES, Conventions, read_conventions
from grepo_model.semantic.encoder import Encoder
from grepo_model.settings.values import Settings

_TOKENIZER = "tokenizer.json"
_FULL = ("onnx/model.onnx", "model.onnx")
_INT8 = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model_quint8_avx2.onnx")


def load_encoder(settings: Settings, *, download: bool = True) -> Encoder:
    name = settings.encoder
    assert name
    local = local_path(name, "encoder")
    has_gguf = local and any(local.glob("*.gguf")) and not any(local.glob("**/*.onnx"))
    if name.lower().endswith(".gguf") or has_gguf:
        path, tokenizer = find_gguf(name, "encoder", download=download), None
        conventions = read_conventions(path.name, None, settings)
    else:
        # Int8 is the faster on a CPU, and the slower on a GPU.
        on_cpu = settings.device == "cpu" or not has_onnx_gpu()
        wanted = (*_INT8, *_FULL) if on_cpu else (*_FULL, *_INT8)
        path = _local(local, wanted) if local else _hosted(Hosted(name), wanted, download)
        folder = next((up for up in path.parents[:2] if (up / _TOKENIZER).is_file()), None)
        if folder is None:
            raise InputError(f"the encoder {name} has no {_TOKENIZER}: put it beside {path}")
        tokenizer = folder / _TOKENIZER
        conventions = read_conventions(folder.name if local else name, folder, settings)
    status = path.stat()
    stamp = status.st_mtime_ns, status.st_size
    return _load(path, tokenizer, conventions, settings.encoder_length, settings.device, stamp)


@lru_cache(maxsize=2)
def _load(
    path: Path,
    tokenizer: Path | None,
    conventions: Conventions,
    length: int,
    device: str,
    stamp: object,
) -> Encoder:
    if tokenizer is None:
        from grepo_model.semantic.gguf_encoder import GgufEncoder

        return GgufEncoder(path, conventions, length, device)
    from grepo_model.semantic.onnx_encoder import OnnxEncoder

    return OnnxEncoder(path, tokenizer, conventions, length, device)


def _local(path: Path, wanted: Sequence[str]) -> Path:
    if not path.is_dir():
        return path
    files = [*path.glob("*.onnx"), *path.glob("onnx/*.onnx")]
    names = [file.relative_to(path).as_posix() for file in files if os.path.isfile(file)]
    return path / _weights_among(names, wanted, str(path))


def _hosted(hosted: Hosted, wanted: Sequence[str], download: bool) -> Path:
    for file in [hosted.file] if hosted.file else wanted:
        if path := hosted.cached(file):
            if hosted.cached(_TOKENIZER):
                return path
            break
    if not download:
        raise NotDownloadedError(hosted.name)
    files = hosted.files()
    weights = hosted.file or _weights_among(files, wanted, hosted.name)
    if weights not in (*wanted, hosted.file):
        raise InputError(f"name the encoder's file too: write {hosted.name}/{weights}")
    beside = [
        file
        for file in files
        if file in (_TOKENIZER, *CONFIG_FILES) or (file.startswith(weights) and file != weights)
    ]
    return hosted.download([*beside, weights])


def _weights_among(files: Sequence[str], wanted: Sequence[str], name: str) -> str:
    others = sorted(file for file in files if file.endswith(".onnx"))
    if found := next((file for file in wanted if file in files), None):
        return found
    if len(others) == 1:
        return others[0]
    if others := others or sorted(file for file in files if file.endswith(".gguf")):
        raise InputError(f"name one of the encoder's files, such as {name}/{others[0]}")
    raise InputError(
        f"the encoder {name} has no ONNX or GGUF file: choose an export of it, "
        "or make one with `optimum-cli export onnx`"
    )
