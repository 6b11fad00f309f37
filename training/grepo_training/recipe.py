"""The settings of a model, from preparing its tasks to training it."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, TypeAdapter, ValidationError

from grepo_indexer.errors import InputError
from grepo_indexer.history import WINDOW
from grepo_model.ranking.inputs import LAYOUT
from grepo_model.ranking.models.layouts import WITHOUT_TESTS, Layout, without_encoder
from grepo_model.ranking.paper.inputs import PAPER_LAYOUT, Extraction

FORMAT = 1
SHIPPED = Path(__file__).with_name("recipes")

Architecture = Literal["gcn", "sage", "gin", "gatedgcn", "gat", "gatv2", "gps"]
Retrieval = Literal["transformer", "tgn", "graphmixer"]
Ablation = Literal[
    "similarity",
    "anchor_flag",
    "edge_types",
    "contain",
    "call",
    "inherit",
    "semantic_anchors",
    "temporal_anchors",
]
ARCHITECTURES: tuple[Architecture, ...] = get_args(Architecture)
ABLATIONS: tuple[Ablation, ...] = get_args(Ablation)
_Count = Annotated[int, Field(ge=1)]
_Size = Annotated[int, Field(ge=0)]
_Share = Annotated[float, Field(ge=0, le=1)]
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

# The columns and origins that an ablation removes from the paper's input.
_REMOVED: dict[Ablation, tuple[str, ...]] = {
    "similarity": tuple(name for name in PAPER_LAYOUT["nodes"] if name.startswith("similarity")),
    "anchor_flag": ("anchor",),
    "semantic_anchors": ("anchor", "anchors"),
    "temporal_anchors": ("prior", "routing", "virtual", "virtual_reverse"),
}
_EXTRACTION = [field.name for field in fields(Extraction)]
_INPUTS = ("features", "protocol", "longest_path", "window", "tests", "encoder", *_EXTRACTION)


@dataclass(frozen=True, slots=True)
class Recipe:
    """The defaults have the bundled model's shape. The manual has each setting's meaning."""

    # What `prepare` builds.
    features: Literal["signals", "paper"] = "signals"
    protocol: Literal["headline", "grepo"] = "headline"
    longest_path: bool = False
    window: _Size = WINDOW
    budget: _Count = 200
    tests: bool = False
    encoder: str = ""
    nearest: _Size = 20
    hops: _Size = 1
    pool: _Size = 2000
    routed_seeds: _Size = 150
    routed_budget: _Size = 200
    # What the network is shown of that.
    candidates: _Size = 800
    edges: bool = True
    without: tuple[Ablation, ...] = ()
    virtual_edges: bool = False
    gate_strength: _Share = 1.0
    gate_slope: _Amount = 2.0
    gate_bias: _Share = 0.0
    # The network.
    architecture: Architecture = "gatv2"
    width: _Count = 48
    layers: _Size = 0
    rounds: _Size = 2
    heads: _Count = 4
    match_width: _Size = 16
    # Its training.
    dropout: _Share = 0.2
    edge_dropout: _Share = 0.3
    history_dropout: _Share = 0.25
    epochs: _Count = 6
    tasks_per_step: _Count = 8
    learning_rate: _Amount = 0.003
    decay: bool = True
    weight_decay: _Amount = 1.5  # Strong, because a few thousand issues are soon memorized.
    focused_fix: _Size = 4
    title_only_weight: _Amount = 0.5
    mined_weight: _Amount = 0.4
    auxiliary_weight: _Amount = 0.2
    place_weight: _Amount = 0.07
    seed: Annotated[int, Field(ge=0, le=2**32)] = 0
    # The temporal retriever.
    retriever: Retrieval = "transformer"
    retriever_epochs: _Count = 5
    retriever_learning_rate: _Amount = 0.003
    margin: _Amount = 0.5

    def __post_init__(self) -> None:
        if self.width % self.heads:
            raise InputError(f"width {self.width} is no multiple of {self.heads} heads: change one")
        if self.features == "signals" and (self.virtual_edges or _REMOVED.keys() & self.without):
            raise InputError(
                'only edges can be left out, and none added, unless features = "paper"'
            )
        if self.encoder and self.features != "signals":
            raise InputError('an encoder needs features = "signals": leave one out')
        if not all(names for part, names in self.layout.items() if part != "edge_types"):
            raise InputError("`without` leaves the network no nodes or no features: shorten it")

    @property
    def inputs(self) -> dict[str, Any]:
        """The settings that prepared tasks depend on."""
        return {name: getattr(self, name) for name in _INPUTS}

    @property
    def scores_places(self) -> bool:
        """Whether the network scores classes and modules apart from what it ranks."""
        return self.place_weight > 0 and (self.features, self.protocol) == ("signals", "headline")

    @property
    def extraction(self) -> Extraction:
        return Extraction(*(getattr(self, name) for name in _EXTRACTION))

    @property
    def layout(self) -> Layout:
        removed = {f"{name}{way}" for name in self.without for way in ("", "_reverse")}
        if self.features == "signals":
            whole = LAYOUT if self.tests else WITHOUT_TESTS
            whole = whole if self.encoder else without_encoder(whole)
            return {**whole, "edge_types": [n for n in whole["edge_types"] if n not in removed]}
        removed.update(name for part in self.without for name in _REMOVED.get(part, ()))
        removed.update(["routing"] if self.virtual_edges else ["virtual", "virtual_reverse"])
        return {
            part: [name for name in names if name not in removed]
            for part, names in PAPER_LAYOUT.items()
        }

    def with_layers(self, architecture: Architecture | None) -> "Recipe":
        """If it has none, two of them."""
        if architecture is None:
            return self
        return replace(self, architecture=architecture, layers=self.layers or 2)

    def given(self, **settings: Any) -> "Recipe":
        """With those of the settings that are not None."""
        return replace(self, **{key: value for key, value in settings.items() if value is not None})


def recipe_of(settings: Mapping[str, Any]) -> Recipe:
    known = [field.name for field in fields(Recipe)]
    for key in settings.keys() - known:
        near = get_close_matches(key, known, 1)
        raise InputError(f"{key!r} is no setting: " + (f"write {near[0]}" if near else "remove it"))
    try:
        return TypeAdapter(Recipe).validate_json(json.dumps(settings, default=str), strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{first['loc'][0]} is {first['input']!r}: {first['msg'].lower()}"
        ) from None


def read_recipe(name: str) -> Recipe:
    """A shipped one, or a TOML file."""
    try:
        return recipe_of(_settings(name))
    except InputError as error:
        raise InputError(f"the recipe {name}: {error}") from None


def _settings(name: str) -> dict[str, Any]:
    shipped = {path.stem: path for path in sorted(SHIPPED.glob("*.toml"))}
    try:
        data = shipped.get(name, Path(name)).read_bytes()
        text = data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
        settings = tomllib.loads(text.rstrip("\x1a"))
    except OSError as error:
        raise InputError(
            f"cannot read it ({error.strerror}): name a TOML file, or {' or '.join(shipped)}"
        ) from None
    except (UnicodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"not TOML in UTF-8 ({error})") from None
    if (found := settings.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"format is {found!r}: write {FORMAT}, or upgrade grepo-localizer")
    base = settings.pop("base", None)
    if base is not None and (not isinstance(base, str) or base not in shipped):
        raise InputError(f"base is {base!r}: write {' or '.join(shipped)}")
    return (_settings(base) if base else {}) | settings
