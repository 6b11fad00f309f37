"""Finding a GGUF model, and opening it with llama-cpp-python."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.workers import cores
from grepo_model.extras.devices import NO_GPU, has_gpu, refusal
from grepo_model.extras.hub import Hosted, NotDownloadedError, damaged, local_path

_MAGIC = b"GGUF"
# big-00002-of-00003.gguf
_PART = re.compile(r"(.*)-(?!0{5})\d{5}-of-((?!0{5})\d{5})\.gguf", re.ASCII)
_ON_GPU = {"n_gpu_layers": -1}
# With no layer there, a CUDA build would still send it each large batch.
_ON_CPU = {"n_gpu_layers": 0, "op_offload": False, "offload_kqv": False}
_MOST_THREADS = 8  # Past that, it waits for memory.


def find_gguf(name: str, role: str, *, download: bool) -> tuple[Path, ...]:
    """Its file; or each part of a split model, whichever of them is named."""
    if find_spec("llama_cpp") is None:  # Before a download of gigabytes.
        raise GrepoError(
            f"a GGUF {role} needs llama-cpp-python, of the extra [llm]: "
            "run `pip install '.[llm]'` in a checkout of grepo-localizer"
        )
    path = local_path(name, role)
    if path is None:
        hosted = Hosted(name)
        if not hosted.file:
            raise InputError(
                f"the {role} {name} names no file: write {name}/FILE.gguf, or set llm-url as well"
            )
        path = _hosted(hosted, download)
    elif path.is_dir():
        path = _only_one(path, role)
    parts = tuple(map(path.with_name, _parts(path.name)))
    for part in parts:
        if not part.exists():
            raise InputError(
                f"the {role} {name} is split into {len(parts)} files, and lacks {part.name}: "
                f"put them all in {path.parent}"
            )
        with suppress(OSError), part.open("rb") as file:  # Its fingerprint reports that error.
            if file.read(len(_MAGIC)) != _MAGIC:
                raise damaged(role, part, "is no GGUF file")
    return parts


def _parts(file: str) -> list[str]:
    """llama.cpp is given the first, and finds the others beside it by these names."""
    if (split := _PART.fullmatch(file)) is None:
        return [file]
    return [f"{split[1]}-{n:05}-of-{split[2]}.gguf" for n in range(1, int(split[2]) + 1)]


def _hosted(hosted: Hosted, download: bool) -> Path:
    parts = _parts(hosted.file)
    if (path := hosted.cached(parts[0])) and all(map(hosted.cached, parts[1:])):
        return path
    if not download:
        raise NotDownloadedError(hosted.name)
    # Each by its own name, for the error.
    return [Hosted(f"{hosted.project}/{part}").download([part]) for part in parts][-1]


def _only_one(folder: Path, role: str) -> Path:
    models = {_parts(file.name)[0] for file in folder.glob("*.gguf")}
    if len(models) != 1:
        raise InputError(f"the {role} {folder} holds {len(models)} GGUF models: name one file")
    return folder / models.pop()


def why_no_llama_gpu() -> str | None:
    if not has_gpu():
        return NO_GPU
    if not _offloads():
        return (
            "this llama-cpp-python is built for the CPU: install it with CMAKE_ARGS=-DGGML_CUDA=on"
        )
    return None


def _offloads() -> bool:
    _quiet_llama()  # A CUDA build lists its devices as it starts.
    return bool(llama_library().llama_supports_gpu_offload())


def llama_library() -> Any:
    try:
        import llama_cpp
    except (ImportError, OSError, RuntimeError) as error:
        raise GrepoError(
            f"llama-cpp-python does not load ({' '.join(str(error).split())[:120]}): "
            "install it again"
        ) from error
    return llama_cpp


def open_llama(parts: Sequence[Path], role: str, device: str, **options: Any) -> Any:
    """With `auto`, a model that does not fit on the GPU runs on the CPU."""
    path, llama, threads = parts[0], _quiet_llama(), min(cores(), _MOST_THREADS)
    options |= {"n_threads": threads, "n_threads_batch": threads, "seed": 0, "verbose": False}

    def opened(placing: Mapping[str, object]) -> Any:
        with suppress(ValueError, RuntimeError, OSError):
            return llama(str(path), **placing, **options)
        return None

    if device == "cuda" and (why := why_no_llama_gpu()):
        raise refusal(why)
    tries_gpu = device != "cpu" and _offloads()
    if tries_gpu and (model := opened(_ON_GPU)):
        return model
    if (model := opened(_ON_CPU)) is None:
        cause = "is damaged, too large or too new for this llama-cpp-python"
        if len(parts) > 1:
            raise InputError(
                f"the {role} {path} {cause}: get all {len(parts)} of its files again, "
                "or choose another"
            )
        raise damaged(role, path, cause)
    if device == "cuda":
        raise refusal(f"the {role} {path} does not fit on the GPU: free it, or choose auto")
    return model


@cache
def _quiet_llama() -> Any:
    """The class `Llama`, with nothing printed to stderr."""
    library = llama_library()
    # It prints whatever is at this level or above, and sets the level as it loads.
    library.llama.set_verbose = lambda verbose: None
    logging.getLogger("llama-cpp-python").setLevel(logging.CRITICAL + 1)

    class Quiet(library.Llama):  # type: ignore[misc, name-defined]
        def __del__(self) -> None:
            with suppress(Exception):  # One that failed to load would print a traceback.
                super().__del__()

    with suppress(AttributeError):  # So would its inner model, which closes this before it has one.
        library._internals.LlamaModel.sampler = None
    return Quiet
