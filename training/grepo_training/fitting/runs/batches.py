"""Examples as the network of runs is shown them: with evidence hidden, and several at once."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch import Tensor

from grepo_training.fitting.runs.examples import Example
from grepo_training.networks.runs import Graph

_EDGE_DROPOUT = 0.2
# How often an example goes without a kind of evidence, as a user's run may.
_HIDDEN = {"issue": 0.4, "tests": 0.1, "statements": 0.05, "values": 0.05, "history": 0.1}
# A failed assertion stands in for a script that printed a wrong value, once these are hidden.
_AS_SCRIPT = 0.2
_OF_TESTS = re.compile(
    r"tests\.|statements\.\w*check|values\.(has_)?(wrong|piece|right)|report\.(named_in|title|error)"
    r"|executed\.(has_error|is_assertion|ran_outside_tests|ran_in_setup|(?!ran)\w+_(of|in)_test)"
)


class Batcher:
    """It leaves out the columns of the kinds in `unread`."""

    def __init__(self, names: list[str], unread: Collection[str]) -> None:
        kinds = np.array([name.partition(".")[0] for name in names])
        columns = np.flatnonzero(~np.isin(kinds, list(unread)))
        self.names = [names[column] for column in columns]
        self._columns = torch.from_numpy(columns)
        self._masks = {kind: kinds == kind for kind in _HIDDEN}
        self._masks["script"] = np.array([bool(_OF_TESTS.match(name)) for name in names])
        self._assertion = names.index("executed.is_assertion")

    def thinned(self, example: Example, random: np.random.Generator) -> Example:
        hidden = {kind for kind, share in _HIDDEN.items() if random.random() < share}
        if example.nodes[0, self._assertion] and random.random() < _AS_SCRIPT:
            hidden.add("script")
        edges = example.edges[random.random(len(example.edges)) >= _EDGE_DROPOUT]
        return self.without(example._replace(edges=edges), hidden)

    def without(self, example: Example, hidden: set[str]) -> Example:
        nodes, edges, kept = example.nodes, example.edges, ~example.of_issue
        if hidden:
            nodes = np.where(np.any([self._masks[kind] for kind in hidden], axis=0), 0, nodes)
        if "issue" not in hidden or kept.all():
            return example._replace(nodes=nodes)
        edges = edges[kept[edges[:, 0]] & kept[edges[:, 1]]]
        groups = [np.unique(it, return_inverse=True)[1] for it in example.groups[kept].T]
        return example._replace(
            nodes=nodes[kept],
            edges=np.column_stack(((np.cumsum(kept) - 1)[edges[:, :2]], edges[:, 2])),
            groups=np.column_stack(groups),
            edited=example.edited[kept],
            of_issue=example.of_issue[kept],
        )

    def joined(self, examples: Sequence[Example]) -> tuple[Graph, Tensor]:
        """With which of its nodes are edited."""
        sizes = [len(it.nodes) for it in examples]
        placed = list(zip(examples, np.cumsum([0, *sizes]), strict=False))
        arrays = (
            np.concatenate([it.nodes for it in examples]),
            np.concatenate([it.edges + np.array([start, start, 0]) for it, start in placed]),
            np.concatenate([it.groups + start for it, start in placed]),
            np.repeat(np.arange(len(sizes)), sizes),
            np.concatenate([it.edited for it in examples]),
        )
        nodes, *rest, edited = map(torch.from_numpy, arrays)
        return Graph(nodes.index_select(1, self._columns).float(), *rest), edited
