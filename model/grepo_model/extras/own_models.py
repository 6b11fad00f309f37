"""The user's own encoder and LLM, as steps of a ranking. With neither, each step does nothing.

Their packages are imported only by the step that needs them.
"""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_model.extras.devices import check_device, refusal, why_no_onnx_gpu
from grepo_model.issue.rewriter import Query
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.retrieval.nearest import Nearest
from grepo_model.settings.values import Settings

if TYPE_CHECKING:
    from grepo_model.extras.encoders.search import Search
    from grepo_model.extras.llm.asking import Asker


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
        self.deadline = math.inf  # By `time.monotonic`, for the LLM.
        self._index, self._background, self._download = index, background, download
        self._search: tuple[Snapshot, object, Search] | None = None
        self._asker: Asker | None = None
        self._notes: list[str] = []

    def check(self) -> None:
        """Raises what a ranking would for a model that is not there, before any long wait."""
        self.has_put_off, self._notes = False, []
        _check_cuda(self.settings)
        if self.settings.encoder:
            self._fetched("encoder")
        if self.settings.has_local_llm:
            self._fetched("llm")

    def rewritten(self, request: Request, query: Query) -> tuple[Query, Sequence[str]]:
        """The query with what the LLM adds to it, and the search phrases of all who gave any."""
        self._asker = None
        if not (self.settings.llm_url or (self.settings.llm and self._fetched("llm"))):
            return query, request.queries
        from grepo_model.extras.llm.asking import Asker
        from grepo_model.extras.llm.rewriter import rewrite_further

        seconds = min(self.settings.llm_timeout, self.deadline - time.monotonic())
        self._asker = Asker(self.settings, self._index.repository.index_folder(), seconds)
        return rewrite_further(self._asker, request, query, self._notes)

    def nearest(
        self, snapshot: Snapshot, query: Query, hints: Sequence[str], progress: Progress = silent
    ) -> tuple[Nearest, ...]:
        if (search := self._search_of(snapshot, progress)) is None:
            return ()
        from grepo_model.extras.encoders.texts import query_texts

        return search.nearest(query_texts(query, hints))

    def finished(self, ranking: Ranking, query: Query) -> Ranking:
        """Reranked, if that is asked for, and with the notes of these steps."""
        if self.settings.rerank and self._asker:
            from grepo_model.extras.llm.reranker import rerank

            ranking = rerank(self._asker, self._index, ranking, query.issue, self._notes)
        notes, self._notes = self._notes, []
        return replace(ranking, notes=(*ranking.notes, *dict.fromkeys(notes)))

    def prepare(self, snapshot: Snapshot, progress: Progress = silent) -> None:
        self.check()
        self._search_of(snapshot, progress)

    def _search_of(self, snapshot: Snapshot, progress: Progress) -> Search | None:
        """None unless the embeddings cover the snapshot."""
        if not self.settings.encoder or not self._fetched("encoder"):
            return None
        from grepo_model.extras.encoders.embeddings import Embeddings
        from grepo_model.extras.encoders.loading import load_encoder

        encoder = load_encoder(self.settings)
        if self._search and self._search[:2] == (snapshot, encoder):
            return self._search[2]
        self._search = None
        embeddings = Embeddings(self._index, encoder, self.settings.exclude)
        found = embeddings.cover(snapshot, progress, wait=not self._background)
        if found.vectors is None or snapshot.unparsed:
            encoder.embed_queries(["check"])  # A damaged model is an error here, where it is seen.
            self._put_off(
                f"ranked without the encoder, which has embedded {found.done:,} of "
                f"{len(found.nodes):,} functions"
            )
            return None
        from grepo_model.extras.encoders.search import Search

        self._search = snapshot, encoder, Search(encoder, found.nodes, found.vectors)
        return self._search[2]

    def _fetched(self, role: str) -> bool:
        from grepo_model.extras.hub import NotDownloadedError

        try:
            if role == "encoder":
                from grepo_model.extras.encoders.loading import load_encoder

                load_encoder(self.settings, download=self._download)
            else:
                from grepo_model.extras.gguf_file import find_gguf

                find_gguf(str(self.settings.llm), "LLM", download=self._download)
        except NotDownloadedError:
            self._put_off(
                f"ranked without {getattr(self.settings, role)}, which is being downloaded"
            )
            return False
        return True

    def _put_off(self, note: str) -> None:
        self.has_put_off = True
        self._notes.append(
            f"{note}: that goes on in the background, and `grepo index` waits for it"
        )


def check_models(settings: Settings) -> None:
    """Before a long run: downloads the models, and raises for one that does not work."""
    _check_cuda(settings)
    if settings.encoder:
        from grepo_model.extras.encoders.loading import load_encoder

        load_encoder(settings).embed_queries(["check"])
    if settings.llm or settings.llm_url:
        from grepo_model.extras.llm.asking import check_llm

        check_llm(settings, download=True)


def _check_cuda(settings: Settings) -> None:
    """An encoder or LLM checks its own library. Without one, the GPU is meant for the network."""
    check_device(settings.device)
    is_for_network = settings.device == "cuda" and not (settings.encoder or settings.has_local_llm)
    if is_for_network and (why := why_no_onnx_gpu()):
        raise refusal(why)
