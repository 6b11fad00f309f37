"""What is in effect, what is missing, and how to fix it. It downloads and indexes nothing.

To check one more thing, write a function like those below, and list it in `_CHECKS`.
"""

import platform
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Literal, NamedTuple

from grepo import __version__
from grepo.integrations.setup.checking import check_entries
from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_model.extras import devices
from grepo_model.extras.hub import NotDownloadedError
from grepo_model.ranking.adjustments import READ_FOR_MEANING
from grepo_model.ranking.models.adapted import read_adapted
from grepo_model.ranking.network import BUNDLED_MODEL, load_network
from grepo_model.settings.sources import NAMES, Chosen, key_of, read_settings, user_file
from grepo_model.settings.values import Settings

# `off` is something optional that is not set up. `problem` stops a query, or ignores a setting.
State = Literal["ok", "off", "pending", "problem"]
Found = Iterator[tuple[State, str]]


class Finding(NamedTuple):
    subject: str
    state: State
    text: str


class Value(NamedTuple):
    key: str
    value: object
    origin: str


@dataclass(frozen=True)
class Patient:
    repo: str
    given: Mapping[str, object]

    @cached_property
    def repository(self) -> Repository | None:
        try:
            return Repository.find(self.repo)
        except GrepoError:
            return None

    @cached_property
    def chosen(self) -> Chosen | None:
        """None if they cannot be read."""
        try:
            return read_settings(self.repository, self.given)
        except GrepoError:
            return None

    @property
    def settings(self) -> Settings:
        return self.chosen.settings if self.chosen else Settings()


def values(patient: Patient) -> list[Value]:
    if patient.chosen is None:
        return []
    origins = patient.chosen.origins
    shown = {name: getattr(patient.settings, name) for name in NAMES}
    shown["llm_key"] = shown["llm_key"] and "(hidden)"
    shown["model"] = shown["model"] and str(shown["model"])
    return [Value(key_of(name), it, origins.get(name, "default")) for name, it in shown.items()]


def examine(patient: Patient) -> Iterator[Finding]:
    for subject, check in _CHECKS.items():
        if patient.chosen is None and check in (_model, _encoder, _llm, _device):
            continue
        try:
            yield from (Finding(subject, *found) for found in check(patient))
        except NotDownloadedError as error:
            yield Finding(subject, "pending", str(error))
        except GrepoError as error:
            yield Finding(subject, "problem", str(error))


def _install(patient: Patient) -> Found:
    yield "ok", f"grepo-localizer {__version__} on Python {platform.python_version()}"
    if not shutil.which("git"):
        yield "problem", "git is not on the PATH: install it"
    for extra, module, use in (("llm", "llama_cpp", "GGUF models"), ("train", "torch", "training")):
        if find_spec(module):
            yield "ok", f"the extra [{extra}], for {use}"
        else:
            yield "off", f"for {use}, run `pip install '.[{extra}]'` in a checkout"


def _settings(patient: Patient) -> Found:
    chosen, path = read_settings(patient.repository, patient.given), user_file()
    yield ("ok", str(path)) if path.exists() else ("off", f"your own go in {path}")
    for note in chosen.notes:
        yield "problem", note
    repository = patient.repository
    for root in chosen.settings.source_roots if repository and not repository.bare else ():
        if repository and not (repository.root / root).is_dir():
            yield "problem", f"the source root {root} is no folder: correct source-roots"


def _index(patient: Patient) -> Found:
    with closing(Index(patient.repo)) as index:
        pending = len(index.recovering(index.survey).pending)
        if pending:
            yield "pending", f"{pending:,} of its files are not parsed yet: run `grepo index`"
        else:
            yield "ok", f"{index.store.path} is up to date"


def _model(patient: Patient) -> Found:
    model, repository = patient.settings.model, patient.repository
    load_network(model)
    if adapted := None if model or repository is None else read_adapted(repository):
        yield "ok", f"{adapted.path}, adapted to this repository at {adapted.commit[:12]}"
    else:
        yield "ok", str(model or BUNDLED_MODEL)


def _encoder(patient: Patient) -> Found:
    settings = patient.settings
    if not settings.encoder:
        yield "off", "to rank by meaning too, set thorough, which downloads 99 MB once"
        return
    from grepo_model.extras.encoders.embeddings import Embeddings
    from grepo_model.extras.encoders.loading import load_encoder

    encoder = load_encoder(settings, download=False)
    width, how = encoder.embed_queries(["check"]).shape[1], encoder.conventions
    yield "ok", str(encoder.path)
    yield "ok", f"{width} dimensions, {how.pooling or 'its own or mean'} pooling"
    yield "ok", f"reads {encoder.length} tokens of a function and {how.length} of a query"
    if how.query_prefix or how.code_prefix:
        yield "ok", f"puts {how.query_prefix!r} before a query and {how.code_prefix!r} before code"
    if settings.thorough:
        yield "ok", f"embeds only the first {READ_FOR_MEANING} functions of each search"
        return
    with closing(Index(patient.repo)) as index:
        survey = index.recovering(index.survey)
        done, total = Embeddings(index, encoder, settings.exclude).survey(survey.snapshot)
    if done < total or survey.pending:
        yield "pending", f"{done:,} of {total:,} parsed functions are embedded: run `grepo index`"
    else:
        yield "ok", f"all {total:,} functions outside tests are embedded"


def _llm(patient: Patient) -> Found:
    settings = patient.settings
    if not (settings.llm or settings.llm_url):
        yield "off", "rules rewrite the issue; for an LLM too, set llm to a GGUF file, or llm-url"
        return
    from grepo_model.extras.llm.asking import check_llm

    check_llm(settings, download=False)
    name = " at ".join(filter(None, (settings.llm, settings.llm_url)))
    yield "ok", f"{name} rewrites{' and reranks' * settings.rerank}"


def _device(patient: Patient) -> Found:
    device = patient.settings.device
    devices.check_device(device)
    if device == "cpu" or not devices.has_gpu():
        yield "ok", "the CPU" if device == "cpu" else "the CPU, since no NVIDIA GPU was found"
        return
    reasons = {"ONNX": devices.why_no_onnx_gpu()}
    if not reasons["ONNX"]:
        try:
            devices.open_session(str(BUNDLED_MODEL), gpu=True)
        except devices.NoGpuError:
            if device == "cuda":
                raise
            reasons["ONNX"] = devices.NO_CUDA_LIBRARIES
    if find_spec("llama_cpp"):
        from grepo_model.extras.gguf_file import why_no_llama_gpu

        reasons["GGUF"] = why_no_llama_gpu()
    for kind, why_not in reasons.items():
        yield ("off", why_not) if why_not else ("ok", f"{kind} models can use the GPU")


def _agents(patient: Patient) -> Found:
    repository = patient.repository
    yield from check_entries(repository.root if repository and not repository.bare else None)


_CHECKS: dict[str, Callable[[Patient], Found]] = {
    "Install": _install,
    "Settings": _settings,
    "Index": _index,
    "Model": _model,
    "Encoder": _encoder,
    "LLM": _llm,
    "Device": _device,
    "Agents": _agents,
}
