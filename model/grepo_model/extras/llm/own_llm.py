"""The LLM as a ranking uses it: to rewrite the issue, and then to order the best results."""

from functools import partial
from typing import Any

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_model.extras.gguf_file import find_gguf
from grepo_model.extras.hub import NotDownloadedError
from grepo_model.extras.llm import prompts
from grepo_model.extras.llm.asking import Asker, check_llm
from grepo_model.extras.llm.backends.backend import Unanswered
from grepo_model.extras.llm.fitting import block_texts
from grepo_model.extras.llm.rewriter import rewrite_further
from grepo_model.issue.reader import Issue
from grepo_model.issue.rewriter import Query
from grepo_model.request import Request
from grepo_model.settings.values import Settings

_WITH_CODE = 20
_BY_NAME = 50  # As many as a shortlist has.
_CONTEXT_FOR_A_NAME = 80  # Tokens. In a small context, names would crowd out the code.
_MOST_LINES = 40


class OwnLlm:
    def __init__(self, settings: Settings) -> None:
        self.name, self._settings = settings.llm, settings
        self._asker: Asker | None = None  # Of the current issue, with the time that it has left.

    def fetch(self, *, download: bool) -> bool:
        """Whether its files are here, if it has any."""
        self._asker = None
        try:
            if self._settings.has_local_llm:
                find_gguf(str(self.name), "LLM", download=download)
        except NotDownloadedError:
            return False
        return True

    def check(self) -> None:
        check_llm(self._settings, download=True)

    def rewrite(
        self, index: Index, request: Request, query: Query, seconds: float, notes: list[str]
    ) -> tuple[Query, list[str]]:
        """The `seconds` are for this and for `rerank` together."""
        self._asker = Asker(self._settings, index.repository.index_folder(), seconds)
        return rewrite_further(self._asker, request, query, notes)

    def rerank(
        self, index: Index, snapshot: Snapshot, nodes: Ints, issue: Issue, notes: list[str]
    ) -> Ints:
        """It can neither add one nor drop one. The scores stay with the ranks, and still fall."""
        named = min(_BY_NAME, self._settings.llm_context // _CONTEXT_FOR_A_NAME)
        top, best = nodes[: _WITH_CODE + named].tolist(), nodes[:_WITH_CODE].tolist()
        if self._asker is None or len(top) < 2:
            return nodes
        sources = index.sources(snapshot, dict.fromkeys(map(snapshot.path, best)))
        functions = [_shown(snapshot, node, sources.get(snapshot.path(node), "")) for node in best]
        functions += map(snapshot.symbol, top[_WITH_CODE:])
        question, read = prompts.reranker(len(top)), partial(_order, len(top))
        try:
            order = self._asker.ask(question, read, block_texts(issue), functions)
        except Unanswered as error:
            notes.append(f"the LLM {error}, so the results are not reranked")
            return nodes
        return np.concatenate((nodes[order], nodes[len(top) :]))


def _shown(snapshot: Snapshot, node: int, source: str) -> str:
    first, last = snapshot.span(node)
    lines = source.split("\n")[first - 1 : last][:_MOST_LINES]
    return "\n".join((snapshot.symbol(node), *filter(None, map(str.strip, lines))))


def _order(count: int, answer: dict[str, Any]) -> list[int] | None:
    """Those that it leaves out follow, in their order."""
    named = [n - 1 for n in answer["order"] if type(n) is int and 1 <= n <= count]
    return list(dict.fromkeys([*named, *range(count)])) if named else None
