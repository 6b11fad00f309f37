"""How a model wants to be used: its pooling, its prefixes and its length.

The user's settings come first, then the model's own files, then what its family is known for.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_model.extras.encoders.modules import Modules, read_modules
from grepo_model.extras.hub import damaged
from grepo_model.settings.values import Pooling, Settings

_TRANSFORMER_FILES = ("config.json", "tokenizer_config.json", "sentence_bert_config.json")
_PROMPTS_FILE = "config_sentence_transformers.json"
_USUAL_POOLING = "1_Pooling"
CONFIG_NAMES = (*_TRANSFORMER_FILES, _PROMPTS_FILE)  # In any of its folders.
_BESIDE_MODULES = ("sentence_bert_config.json", _PROMPTS_FILE, f"{_USUAL_POOLING}/config.json")
_LONGEST = 1024  # Tokens of a query. Attention's cost grows with the square of this.


@dataclass(frozen=True, slots=True)
class Conventions:
    pooling: Pooling | None = None  # None: what the weights' file says or does, else the mean.
    query_prefix: str = ""
    code_prefix: str = ""
    length: int = _LONGEST
    further: tuple[str, ...] = ()  # Modules, such as Dense, that the weights' file must hold.


_INSTRUCTED = "Instruct: Given a bug report, retrieve the functions that its fix changes\nQuery:"
# By the model's name, the first that matches. Exports to ONNX and GGUF seldom carry these.
_FAMILIES = {
    r"qwen3.?embedding": Conventions("last", _INSTRUCTED),
    r"\be5\b.*\binstruct": Conventions(None, f"{_INSTRUCTED} "),
    r"\be5\b": Conventions("mean", "query: ", "passage: ", 512),
    r"\bbge.(?:small|base|large).en|arctic.embed.(?:xs|s|m|l)\b(?!.v2)|mxbai.embed.large": (
        Conventions("cls", "Represent this sentence for searching relevant passages: ", "", 512)
    ),
    r"coderankembed": Conventions("cls", "Represent this query for searching relevant code: "),
    r"granite.embedding": Conventions("cls"),
    r"nomic.embed.text": Conventions("mean", "search_query: ", "search_document: "),
    r"all.minilm": Conventions("mean", length=256),
}
_POOLINGS: dict[str, Pooling] = {
    "cls_token": "cls",
    "mean_tokens": "mean",
    "mean_sqrt_len_tokens": "mean",  # The same direction.
    "max_tokens": "max",
    "lasttoken": "last",
    "cls": "cls",
    "mean": "mean",
    "max": "max",
}


def read_conventions(name: str, folder: Path | None, settings: Settings) -> Conventions:
    modules = read_modules(folder) if folder else Modules()
    pooling_file = Path(modules.pooling or _USUAL_POOLING, "config.json")
    files = (Path(modules.transformer, file) for file in _TRANSFORMER_FILES)
    config, tokenizer, bert, prompting, pooling = (
        read_table(folder / file) if folder else {}
        for file in (*files, Path(_PROMPTS_FILE), pooling_file)
    )
    known = _family(f"{name} {config.get('_name_or_path', '')}") or Conventions()
    if modules.pooling and not (pooling or settings.encoder_pooling or known.pooling):
        raise InputError(
            f"the encoder {name} has no {pooling_file.as_posix()}, which its modules.json names: "
            f"put it in {folder}, or set encoder-pooling"
        )
    limits = (config.get("max_position_embeddings"), tokenizer.get("model_max_length"))
    lengths = (bert.get("max_seq_length") or known.length, *limits, _LONGEST)
    prompts = prompting.get("prompts")
    prompts = prompts if isinstance(prompts, dict) else {}
    found = Conventions(
        settings.encoder_pooling or _pooling(pooling, name) or known.pooling,
        known.query_prefix,
        str(prompts.get("document") or prompts.get("passage") or known.code_prefix),
        min(length for length in lengths if isinstance(length, int) and length > 2),
        modules.further,
    )
    # The instruction in the files of a model that follows one is about searching the web.
    if prompts.get("query") and not known.query_prefix.startswith(_INSTRUCTED):
        found = replace(found, query_prefix=str(prompts["query"]))
    if settings.encoder_query_prefix is not None:
        found = replace(found, query_prefix=settings.encoder_query_prefix)
    if settings.encoder_code_prefix is not None:
        found = replace(found, code_prefix=settings.encoder_code_prefix)
    is_prefix_skipped = pooling.get("include_prompt") is False and not settings.encoder_pooling
    if is_prefix_skipped and (found.query_prefix or found.code_prefix) and found.pooling != "last":
        raise InputError(
            f"the encoder {name} pools without its prefix, which is not supported: "
            "set encoder-pooling, or choose another"
        )
    return found


def may_have_other_modules(name: str, has_file: Callable[[str], object]) -> bool:
    """Judged without its modules.json. No known family has any but the usual ones."""
    return _family(name) is None and any(map(has_file, _BESIDE_MODULES))


def _family(names: str) -> Conventions | None:
    names = names.lower().replace("_", "-")
    return next((it for rule, it in _FAMILIES.items() if re.search(rule, names)), None)


def _pooling(table: dict[str, Any], name: str) -> Pooling | None:
    modes = [key.removeprefix("pooling_mode_") for key, on in table.items() if on is True]
    modes = [mode for mode in modes if mode != "include_prompt"]
    if mode := table.get("pooling_mode"):
        modes = list(map(str, mode if isinstance(mode, list) else [mode]))
    if not modes:
        return None
    if len(modes) > 1 or modes[0] not in _POOLINGS:
        raise InputError(
            f"the encoder {name} pools by {' and '.join(modes)}, which is not supported: "
            "set encoder-pooling, or choose another"
        )
    return _POOLINGS[modes[0]]


def read_table(path: Path) -> dict[str, Any]:
    """One of a model's JSON files, or nothing if it lacks that."""
    try:
        return dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise damaged("encoder's file", path, "is not readable JSON") from error
