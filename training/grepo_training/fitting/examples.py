"""One task as arrays, built with the code that `grepo localize` runs."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Ints
from grepo_indexer.errors import GrepoError
from grepo_indexer.index import Index
from grepo_indexer.languages import (
    Role,
)
from grepo_model.extras.own_models import OwnModels
from grepo_model.issue.rewriter import Query
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.inputs import NetworkInput, build_subgraph
from grepo_model.ranking.network import Retriever
from grepo_model.ranking.paper.anchors import find_anchors
from grepo_model.ranking.paper.inputs import build_paper_input
from grepo_model.ranking.paper.pool import PoolInput, build_pool
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.retrieval.selection import Eligible
from grepo_model.settings.sources import settings_from
from grepo_training.fitting.source_digest import source_digest
from grepo_training.recipe import Recipe
from grepo_training.tasks.labels import derive_edits, request_for
from grepo_training.tasks.mining.hiding import without_places
from grepo_training.tasks.patches import read_patch
from grepo_training.tasks.task import Task

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True, slots=True)
class Preparation:
    """What a worker is to make of each task."""

    recipe: Recipe
    pools: bool  # The temporal retriever's input, in place of the ranker's.
    retriever: bytes  # A model file, or nothing.
    code: str  # The `code_digest` of the process that asks.

    def __call__(self, index: Index, task: Task) -> Arrays:
        if self.code != code_digest():
            raise GrepoError("its worker has another release of grepo-localizer: install this one")
        protocol = self.recipe.protocol
        pipeline = _pipeline(index, self.recipe.tests, self.recipe.encoder)
        snapshot = index.snapshot(task.base_commit, tests=request_for(task, protocol).include_tests)
        labels, places = derive_edits(index, snapshot, task, protocol)
        if task.mined:
            task = replace(task, problem_statement=without_places(task, (*labels, *places)))
        corpus, query, eligible = read_task(pipeline, task, protocol)
        nodes, containers, given = self._input(pipeline, corpus, query, eligible)
        symbols = [corpus.snapshot.symbol(node) for node in nodes.tolist()]
        return given.by_name() | {
            "edited": np.array([symbol in labels for symbol in symbols], np.bool_),
            "edited_places": np.array([symbol in places for symbol in containers], np.bool_),
            "label_count": np.array(len(labels)),
            "symbols": _packed(symbols),
            "labels": _packed(list(labels)),
        }

    def _input(
        self, pipeline: Pipeline, corpus: Corpus, query: Query, eligible: Eligible
    ) -> tuple[Ints, list[str], NetworkInput | PoolInput]:
        """With the nodes to rank, and the symbols of the containers to score after those."""
        recipe, snapshot = self.recipe, corpus.snapshot
        timeline = pipeline.timeline(snapshot, recipe.window, recipe.longest_path)
        if self.pools:
            anchors = find_anchors(corpus, query, eligible.ranked, recipe.nearest)
            pool = build_pool(timeline, anchors, recipe.pool)
            return pool.candidates, [], pool.input
        if recipe.features == "paper":
            retriever = _retriever(self.retriever)
            nodes, given = build_paper_input(
                corpus, query, timeline, eligible.ranked, recipe.extraction, retriever
            )
            return nodes, [], given
        suite = pipeline.suite(snapshot)
        history, nearest = QueryHistory(timeline), pipeline.own.nearest(snapshot, query, ())
        subgraph = build_subgraph(corpus, query, history, suite, eligible, recipe.budget, nearest)
        containers = subgraph.containers.tolist() if recipe.protocol == "headline" else []
        return subgraph.functions, list(map(snapshot.symbol, containers)), subgraph.input


def read_task(pipeline: Pipeline, task: Task, protocol: str) -> tuple[Corpus, Query, Eligible]:
    corpus, query, eligible = pipeline.read(request_for(task, protocol))
    # Vendored code may come from a repository on which the model is evaluated.
    is_own = corpus.snapshot.roles != Role.VENDORED
    return corpus, query, Eligible(eligible.ranked & is_own, eligible.places & is_own)


def unpacked(packed: NDArray[np.uint8]) -> list[str]:
    return packed.tobytes().decode(errors="surrogateescape").split("\0")[:-1]


def _packed(texts: list[str]) -> NDArray[np.uint8]:
    joined = "".join(f"{text}\0" for text in texts)
    return np.frombuffer(joined.encode(errors="surrogateescape"), np.uint8)


@lru_cache(maxsize=1)
def _pipeline(index: Index, tests: bool, encoder: str) -> Pipeline:
    """Tasks with one base commit share its corpus."""
    own = OwnModels(index, settings_from({"encoder": encoder}))
    return Pipeline(index, tests=tests, traces=False, own=own)


@lru_cache(maxsize=1)
def _retriever(content: bytes) -> Retriever:
    return Retriever(content, "the retriever")


def code_digest() -> str:
    """Of all the source that an example depends on."""
    labelling = derive_edits.__module__, read_patch.__module__, without_places.__module__
    return source_digest(__name__, *labelling, "grepo_indexer", "grepo_model")
