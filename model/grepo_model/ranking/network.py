"""The trained networks, ready to run."""

import base64
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.errors import GrepoError, InputError
from grepo_model.extras.devices import NoGpuError
from grepo_model.ranking.adjustments import GOOD_REVISION, Adjustment, Step, adjust, adjustments_for
from grepo_model.ranking.calibration import Calibration, share_odds
from grepo_model.ranking.inputs import LAYOUT, NetworkInput, Subgraph, cut
from grepo_model.ranking.models.layouts import Layout, can_serve, kept_rows, narrowed
from grepo_model.ranking.models.model_file import RETRIEVER_KEY, ModelFile, damaged
from grepo_model.ranking.paper.inputs import Extraction, build_paper_input
from grepo_model.ranking.paper.pool import POOL_LAYOUT, PoolInput
from grepo_model.ranking.ranked import Ranking
from grepo_model.signals.base import Context
from grepo_model.signals.evidence import weigh

BUNDLED_MODEL = Path(__file__).parents[1] / "bundled.onnx"


class Retriever:
    """Scores what has changed together with the anchors."""

    def __init__(self, content: bytes, name: object) -> None:
        self._file = ModelFile(content, name)
        self.metadata = self._file.metadata
        if self.metadata.get("layout") != POOL_LAYOUT:
            raise InputError(
                f"{name} is no retriever: train one on what `grepo-train prepare --pools` makes"
            )

    def __call__(self, pool: PoolInput) -> Floats:
        return self._file.run(pool.by_name())


class Network:
    """A ranker that reads the signals' columns, as the bundled one does."""

    def __init__(self, file: ModelFile) -> None:
        self._file, self.metadata = file, file.metadata
        self.layout: Layout = self.metadata["layout"]
        self.budget, self.window = int(self.metadata["budget"]), int(self.metadata["window"])
        self.candidates = int(self.metadata.get("candidates", 0))
        self.longest_path = bool(self.metadata.get("longest_path"))
        self.unread = frozenset(LAYOUT["nodes"]).difference(self.layout["nodes"])
        self.adjustments = adjustments_for(self.unread)
        scaling = self.metadata["calibration"]
        self.chances = Calibration(*map(float, scaling["functions"]))
        # Only if it has learned to score classes and modules beside them.
        self.place_chances = (
            Calibration(*map(float, scaling["places"])) if "places" in scaling else None
        )

    def rank(self, context: Context) -> Ranking:
        subgraph = cut(weigh(context), self.budget, self.adjustments, self.unread, self.candidates)
        return self.order(subgraph, self.logits(subgraph.input), self.adjustments)

    def logits(self, network_input: NetworkInput) -> Floats:
        """One for each node. It is minus infinity for a node that this model is not shown."""
        logits = np.full(len(network_input.nodes), -np.inf)
        if len(rows := kept_rows(network_input, self.layout)):
            logits[rows] = self._file.run(narrowed(network_input, self.layout).by_name())
        return logits

    def order(self, subgraph: Subgraph, logits: Floats, by: Sequence[Adjustment]) -> Ranking:
        """From the logits of the subgraph's rows, once they are adjusted."""
        evidence, functions, containers = subgraph.evidence, subgraph.functions, subgraph.containers
        logits, beyond, _ = np.split(logits, np.cumsum([len(functions), len(containers)]))
        functions, logits = self._widened(subgraph, logits)
        logits = adjust(by, Step.FUNCTIONS, evidence, functions, logits)
        # The calibration is of shares of the subgraph.
        ranking = self._best_first(subgraph, functions, logits, len(subgraph.functions))
        if not self.place_chances:
            return ranking
        chances = self.place_chances(adjust(by, Step.CONTAINERS, evidence, containers, beyond))
        scored = zip(containers.tolist(), chances.tolist(), strict=True)
        return replace(ranking, containers=dict(scored))

    def _widened(self, subgraph: Subgraph, logits: Floats) -> tuple[Ints, Floats]:
        """The subgraph's functions and the other candidates, which are scored with no edges.

        Those that are scored both ways put the two on one scale.
        """
        functions, candidates = subgraph.functions, subgraph.candidates
        if subgraph.unlinked is None:
            return functions, logits
        is_outside = ~np.isin(candidates, functions)
        alone = self.logits(subgraph.unlinked)[: len(candidates)]
        alone += logits[np.isin(functions, candidates)].mean() - alone[~is_outside].mean()
        return np.append(functions, candidates[is_outside]), np.append(logits, alone[is_outside])

    def _best_first(
        self, subgraph: Subgraph, nodes: Ints, logits: Floats, among: int | None = None
    ) -> Ranking:
        order = np.lexsort((nodes, -logits))[: np.isfinite(logits).sum()]
        scores = self.chances(share_odds(logits, among)[order])
        return Ranking(subgraph.evidence.corpus.snapshot, nodes[order], scores, subgraph)


class PaperNetwork(Network):
    """A ranker that reads the paper's input. The signals only explain its results."""

    def __init__(self, file: ModelFile, name: object) -> None:
        super().__init__(file)
        self.adjustments = (GOOD_REVISION,)
        self._retriever = Retriever(base64.b64decode(file.stored[RETRIEVER_KEY]), name)
        self._sizes = Extraction(**self.metadata["extraction"])

    def rank(self, context: Context) -> Ranking:
        corpus, query, timeline = context.corpus, context.query, context.history.timeline
        nodes, given = build_paper_input(
            corpus, query, timeline, context.eligible, self._sizes, self._retriever
        )
        subgraph = cut(weigh(context), self.budget, adjustments_for(), self.unread)
        logits = self.logits(given)[: len(nodes)]
        logits = adjust(self.adjustments, Step.FUNCTIONS, subgraph.evidence, nodes, logits)
        return self._best_first(subgraph, nodes, logits)


def load_network(path: Path | None = None, device: str = "auto") -> Network:
    """The bundled model, or another. It is read again only when the file has changed.

    It runs in less time than CUDA takes to start, so `auto` leaves it on the CPU.
    """
    if path is None:
        try:
            return load_network(BUNDLED_MODEL, device)
        except NoGpuError:
            raise
        except InputError as error:
            raise GrepoError(
                "the bundled model is missing or damaged: reinstall grepo-localizer"
            ) from error
    try:
        status = path.stat()
        return _load(path.resolve(), status.st_mtime_ns, status.st_size, device == "cuda")
    except OSError as error:
        raise InputError(
            f"cannot read the model {path} ({error.strerror}): check the path"
        ) from error


@lru_cache(maxsize=4)
def _load(path: Path, modified: int, size: int, gpu: bool) -> Network:
    file = ModelFile(path.read_bytes(), path, gpu)
    layout = file.metadata.get("layout")
    if layout == POOL_LAYOUT:
        raise InputError(f"{path} is a retriever: give it to `grepo-train prepare --retriever`")
    if not can_serve(layout):
        raise InputError(f"the model {path} expects other features: train it again")
    try:
        return PaperNetwork(file, path) if "origins" in file.metadata["layout"] else Network(file)
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path) from error
