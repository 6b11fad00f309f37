"""A model's modules.json, in which sentence-transformers lists the steps from text to a vector."""

import json
from dataclasses import dataclass
from pathlib import Path

from grepo_model.extras.hub import damaged

MODULES_FILE = "modules.json"
# After the pooling they change nothing, since every vector is scaled to length 1 anyway.
_IDLE = ("Normalize", "Dropout")


@dataclass(frozen=True, slots=True)
class Modules:
    transformer: str = ""  # Its folder.
    pooling: str | None = None  # Likewise.
    further: tuple[str, ...] = ()  # The kinds that run only if the weights' file holds them.


def read_modules(folder: Path) -> Modules:
    path = folder / MODULES_FILE
    try:
        listed = json.loads(path.read_bytes())
        steps = [(step["type"].rpartition(".")[2], step["path"].strip("/")) for step in listed]
    except FileNotFoundError:
        return Modules()
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise damaged("encoder's file", path, "is no list of modules") from error
    transformer, pooling, further = "", None, []
    for position, (kind, place) in enumerate(steps):
        if position == 0 and kind.endswith("Transformer"):
            transformer = place
        elif kind == "Pooling" and pooling is None:
            pooling = place
        elif pooling is None or kind not in _IDLE:
            further.append(kind)
    return Modules(transformer, pooling, tuple(dict.fromkeys(further)))


def folder_with_modules(weights: Path) -> Path | None:
    """The weights lie in it, in its transformer's folder, or in `onnx` under either."""
    for folder in weights.parents[:3]:
        if (folder / MODULES_FILE).is_file():
            own = folder / read_modules(folder).transformer
            return (
                folder if weights.parent in (folder, folder / "onnx", own, own / "onnx") else None
            )
    return None
