"""The user's own encoder and LLM, as steps of a ranking. With neither, each step does nothing.

`_encoder_of` and `_llm_of` are the only ways from a ranking to their code, which a default query
never imports.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_model.extras.devices import check_device, refusal, why_no_onnx_gpu
from grepo_model.issue.reader import Issue
from grepo_model.issue.rewriter import Query
from grepo_model.request import Request
from grepo_model.retrieval.locating.sources import Sources
from grepo_model.retrieval.nearest import Lifts, Nearest
from grepo_model.settings.values import Settings

if TYPE_CHECKING:
    from grepo_model.extras.encoders.search import OwnEncoder
    from grepo_model.extras.llm.own_llm import OwnLlm

_Model = TypeVar("_Model", "OwnEncoder", "OwnLlm")


class OwnModels:
    """For one thread at a time.

    With `background` it does not wait for many embeddings, and without `download` not for a
    model. It ranks without them, and `has_put_off` tells the caller to start that work.
    """

    def __init__(
        self,
        index: Index,
        settings: Settings | None = None,
        *,
        background: bool = False,
        download: bool = True,
    ) -> None:
        self.settings = settings or Settings()
        self.has_put_off = False
        self.deadline = math.inf  # By `time.monotonic`, for the LLM and `thorough`.
        self._index, self._background, self._download = index, background, download
        self._encoder, self._llm = _encoder_of(self.settings), _llm_of(self.settings)
        self._notes: list[str] = []

    def check(self) -> None:
        """Raises what a ranking would for a model that is not there, before any long wait."""
        self.has_put_off, self._notes = False, []
        _check_cuda(self.settings)
        self._fetched(self._encoder)
        self._fetched(self._llm)

    def prepare(self, snapshot: Snapshot, progress: Progress = silent) -> None:
        self.check()
        self._covering(snapshot, progress)

    def rewritten(self, request: Request, query: Query) -> tuple[Query, Sequence[str]]:
        """The query with what the LLM adds to it, and the search phrases of all who gave any."""
        if not (llm := self._fetched(self._llm)):
            return query, request.queries
        seconds = min(self.settings.llm_timeout, self.deadline - time.monotonic())
        return llm.rewrite(self._index, request, query, seconds, self._notes)

    def nearest(
        self, snapshot: Snapshot, query: Query, hints: Sequence[str], progress: Progress = silent
    ) -> tuple[Nearest, ...]:
        encoder = self._covering(snapshot, progress)
        return encoder.nearest(query, hints) if encoder else ()

    def lifts(self, query: Query, progress: Progress = silent) -> Lifts | None:
        """With `thorough`, for the ranking to call on its leaders."""
        if not (self.settings.thorough and (encoder := self._fetched(self._encoder))):
            return None

        def read(sources: Sources, nodes: Ints) -> Floats | None:
            until = self.deadline
            found = encoder.lifts(self._index, query, sources, nodes, progress, until)
            if found is None:
                self._notes.append("ranked without the encoder, for lack of time: ask again")
            return found

        return read

    def reranked(self, snapshot: Snapshot, nodes: Ints, issue: Issue) -> Ints:
        if not (self._llm and self.settings.rerank):
            return nodes
        return self._llm.rerank(self._index, snapshot, nodes, issue, self._notes)

    def take_notes(self) -> tuple[str, ...]:
        """What these steps had to do without."""
        notes, self._notes = self._notes, []
        return tuple(dict.fromkeys(notes))

    def _covering(self, snapshot: Snapshot, progress: Progress) -> OwnEncoder | None:
        """The encoder, if its embeddings cover the snapshot."""
        if self.settings.thorough or not (encoder := self._fetched(self._encoder)):
            return None
        if lack := encoder.cover(self._index, snapshot, progress, wait=not self._background):
            self._put_off(f"ranked without the encoder, which {lack}")
            return None
        return encoder

    def _fetched(self, model: _Model | None) -> _Model | None:
        if model and not model.fetch(download=self._download):
            self._put_off(f"ranked without {model.name}, which is being downloaded")
            return None
        return model

    def _put_off(self, note: str) -> None:
        self.has_put_off = True
        self._notes.append(
            f"{note}: that goes on in the background, and `grepo index` waits for it"
        )


def check_models(settings: Settings) -> None:
    """Before a long run: downloads the models, and raises for one that does not work."""
    _check_cuda(settings)
    for model in (_encoder_of(settings), _llm_of(settings)):
        if model:
            model.check()


def _encoder_of(settings: Settings) -> OwnEncoder | None:
    if not settings.encoder:
        return None
    from grepo_model.extras.encoders.search import OwnEncoder

    return OwnEncoder(settings)


def _llm_of(settings: Settings) -> OwnLlm | None:
    if not (settings.llm or settings.llm_url):
        return None
    from grepo_model.extras.llm.own_llm import OwnLlm

    return OwnLlm(settings)


def _check_cuda(settings: Settings) -> None:
    """An encoder or LLM checks its own library. Without one, the GPU is meant for the network."""
    check_device(settings.device)
    is_for_network = settings.device == "cuda" and not (settings.encoder or settings.has_local_llm)
    if is_for_network and (why := why_no_onnx_gpu()):
        raise refusal(why)
