"""Prepared tasks for PyTorch Geometric."""

import os
from pathlib import Path

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from grepo_indexer.errors import InputError
from grepo_model.ranking.models.layouts import kept_rows, narrowed
from grepo_training.fitting.prepared import Prepared
from grepo_training.tasks.splits import Part

__all__ = ["TaskDataset"]


class TaskDataset(Dataset):  # type: ignore[misc]
    """A graph for each task of a folder that `grepo-train prepare` wrote, read when asked for."""

    def __init__(self, folder: str | os.PathLike[str], part: Part | None = None) -> None:
        super().__init__()
        data = Prepared.open(Path(folder))
        if data.pools:
            raise InputError(f"{folder} holds pools, and no graphs: prepare it without --pools")
        self._data = data.part(part) if part else data
        self._layout = data.recipe.layout
        self.feature_names = list(self._layout["nodes"])
        self.edge_type_names = list(self._layout["edge_types"])

    def len(self) -> int:
        return len(self._data.entries)

    def get(self, idx: int) -> Data:
        entry = self._data.entries[idx]
        example, (symbols, _) = self._data.load(entry), self._data.names(entry)
        rows, shown = kept_rows(example.input, self._layout), narrowed(example.input, self._layout)
        return Data(
            x=torch.from_numpy(shown.nodes),
            edge_index=torch.from_numpy(shown.edges[:, :2].T.copy()),
            edge_type=torch.from_numpy(shown.edges[:, 2].copy()),
            y=torch.from_numpy(np.isin(rows, np.flatnonzero(example.edited))),
            ranked=torch.from_numpy(rows < len(symbols)),
            symbols=[symbols[row] for row in rows.tolist() if row < len(symbols)],
            label_count=example.label_count,
            instance_id=entry.instance_id,
        )
