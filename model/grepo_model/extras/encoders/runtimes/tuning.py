"""Our changes to an encoder's weights, which teach it what the network misses.

Each linear layer gains the product of two thin matrices, so they take a thirtieth of its size.
"""

import hashlib
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.errors import InputError
from grepo_indexer.storage.files import replacing
from grepo_model.extras.hub import damaged, fingerprint

TUNING = "tuning.npz"
BUNDLED_TUNING = Path(__file__).parents[3] / f"bundled-{TUNING}"
_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Tuning:
    base: str  # The fingerprint of the weights that it changes.
    scale: float  # Logits for each unit of similarity.
    factors: dict[str, NDArray[Any]]  # `LAYER.up` and `LAYER.down`.

    def change(self, layer: str) -> NDArray[np.float32]:
        up, down = (self.factors[f"{layer}.{it}"].astype(np.float32) for it in ("up", "down"))
        return np.asarray(up @ down)

    def digest(self) -> str:
        content = b"".join(factor.tobytes() for factor in self.factors.values())
        return hashlib.sha256(content).hexdigest()[:8]

    def write(self, path: Path) -> None:
        header: dict[str, Any] = {"format": _FORMAT, "base": self.base, "scale": self.scale}
        halves = {name: it.astype(np.float16) for name, it in self.factors.items()}
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **header, **halves)


def tuning_for(weights: Path) -> Tuning | None:
    """The one beside them, or else the bundled one, if that was made for them."""
    base, own = fingerprint(weights, "encoder"), weights.with_name(TUNING)
    path = own if own.exists() else BUNDLED_TUNING
    if (tuning := _read(path)).base == base:
        return tuning
    if path == own:
        raise InputError(f"{own} was made for other weights: delete it, or tune these")
    return None


def _read(path: Path) -> Tuning:
    try:
        with path.open("rb") as file:
            arrays = dict(np.load(file))
        if arrays.pop("format") != _FORMAT:
            raise InputError(f"{path} is from a newer release: upgrade grepo-localizer")
        return Tuning(str(arrays.pop("base")), float(arrays.pop("scale")), arrays)
    except (OSError, ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise damaged("encoder's tuning", path, "cannot be read") from error
