"""From the setting `encoder` to an Encoder. Its weights are read when it is first used."""

import os
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from grepo_indexer.errors import InputError
from grepo_model.extras.encoders.conventions import (
    CONFIG_NAMES,
    Conventions,
    may_have_other_modules,
    read_conventions,
)
from grepo_model.extras.encoders.encoder import Encoder
from grepo_model.extras.encoders.modules import MODULES_FILE, folder_with_modules
from grepo_model.extras.encoders.runtimes import modernbert
from grepo_model.extras.encoders.runtimes.gguf_encoder import GgufEncoder
from grepo_model.extras.encoders.runtimes.onnx_encoder import (
    OnnxEncoder,
    SafetensorsEncoder,
    prefers_int8,
)
from grepo_model.extras.encoders.runtimes.tuning import TUNING
from grepo_model.extras.gguf_file import find_gguf
from grepo_model.extras.hub import Hosted, NotDownloadedError, local_path, stamp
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
        files, tokenizer = _gguf(name, download), None
        conventions = read_conventions(files[0].name, folder_with_modules(files[0]), settings)
    else:
        wanted = (*_INT8, *_FULL) if prefers_int8(settings.device) else (*_FULL, *_INT8)
        path = _local(local, wanted) if local else _hosted(Hosted(name), wanted, download)
        folder = next((up for up in path.parents[:2] if (up / _TOKENIZER).is_file()), None)
        if folder is None:
            raise InputError(f"the encoder {name} has no {_TOKENIZER}: put it beside {path}")
        files, tokenizer = (path,), folder / _TOKENIZER
        folder = folder_with_modules(path) or folder
        conventions = read_conventions(folder.name if local else name, folder, settings)
    length, device = settings.encoder_length, settings.device
    stamped = stamp([*files, *files[0].parent.glob(TUNING)])
    return _load(files, tokenizer, conventions, length, device, _is_tuned(settings), stamped)


def _is_tuned(settings: Settings) -> bool:
    """A tuning is for ordering the leaders, with the model's own pooling and prefixes."""
    own = settings.encoder_pooling, settings.encoder_query_prefix, settings.encoder_code_prefix
    return settings.thorough and not any(own)


@lru_cache(maxsize=2)
def _load(
    files: tuple[Path, ...],
    tokenizer: Path | None,
    conventions: Conventions,
    length: int,
    device: str,
    tuned: bool,
    stamp: object,
) -> Encoder:
    if tokenizer is None:
        return GgufEncoder(files, conventions, length, device)
    if files[0].name == modernbert.WEIGHTS:
        return SafetensorsEncoder(files[0], tokenizer, conventions, length, device, tuned)
    return OnnxEncoder(files[0], tokenizer, conventions, length, device)


def _gguf(name: str, download: bool) -> tuple[Path, ...]:
    try:
        return find_gguf(name, "encoder", download=False)
    except NotDownloadedError:
        if not download:
            raise
    hosted = Hosted(name)
    if MODULES_FILE in (files := hosted.files()):
        hosted.download(_configs_among(files))
    return find_gguf(name, "encoder", download=True)


def _local(path: Path, wanted: Sequence[str]) -> Path:
    if not path.is_dir():
        return path
    files = [*path.glob("*.onnx"), *path.glob("onnx/*.onnx")]
    names = [file.relative_to(path).as_posix() for file in files if os.path.isfile(file)]
    own = path / modernbert.WEIGHTS
    if not names and own.is_file() and modernbert.is_modernbert(path / modernbert.CONFIG):
        return own
    return path / _weights_among(names, wanted, str(path))


def _hosted(hosted: Hosted, wanted: Sequence[str], download: bool) -> Path:
    for file in [hosted.file] if hosted.file else wanted:
        if path := hosted.cached(file):
            if hosted.cached(_TOKENIZER) and not _may_lack_modules(hosted):
                return path
            break
    if not hosted.file and (path := _cached_modernbert(hosted)):
        return path
    if not download:
        raise NotDownloadedError(hosted.name)
    files = hosted.files()
    weights = hosted.file or _modernbert_among(files, hosted)
    weights = weights or _weights_among(files, wanted, hosted.name)
    if weights not in (*wanted, hosted.file, modernbert.WEIGHTS):
        raise InputError(f"name the encoder's file too: write {hosted.name}/{weights}")
    beside = [
        file
        for file in files
        if file == _TOKENIZER or (file.startswith(weights) and file != weights)
    ]
    path = hosted.download([*beside, *_configs_among(files), weights])
    if MODULES_FILE not in files:
        hosted.record_absence(MODULES_FILE, path)
    return path


def _cached_modernbert(hosted: Hosted) -> Path | None:
    is_whole = hosted.cached(_TOKENIZER) and hosted.knows_of(MODULES_FILE)
    is_usable = is_whole and modernbert.is_modernbert(hosted.cached(modernbert.CONFIG))
    return hosted.cached(modernbert.WEIGHTS) if is_usable else None


def _modernbert_among(files: Sequence[str], hosted: Hosted) -> str | None:
    """Its safetensors, if it is one and has no export."""
    has_export = any(file.endswith((".onnx", ".gguf")) for file in files)
    if has_export or not {modernbert.WEIGHTS, modernbert.CONFIG} <= set(files):
        return None
    is_usable = modernbert.is_modernbert(hosted.download([modernbert.CONFIG]))
    return modernbert.WEIGHTS if is_usable else None


def _may_lack_modules(hosted: Hosted) -> bool:
    """Whoever downloaded the weights may have left that file out."""
    return not hosted.knows_of(MODULES_FILE) and may_have_other_modules(hosted.name, hosted.cached)


def _configs_among(files: Sequence[str]) -> list[str]:
    """With modules.json last, so that what it names is cached if it is."""
    configs = [file for file in files if file.rpartition("/")[2] in CONFIG_NAMES]
    return [*configs, MODULES_FILE] if MODULES_FILE in files else configs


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
