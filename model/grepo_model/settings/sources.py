"""Reading settings: the user's file, the repository's, the environment, and then the caller's."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_model.settings.values import FOR_THOROUGH, Settings, checked, placed

FORMAT = 1
NAMES = tuple(field.name for field in fields(Settings))

# Whoever wrote a repository is not the one who runs it, so its file chooses nothing that loads.
_FOR_REPOSITORIES = ("exclude", "source_roots")
_PROJECT_FILE = "pyproject.toml"
_LARGEST_FILE = 1 << 20
_SECRET = ("llm_key", "llm_url")  # A URL is refused when it has a password in it.


@dataclass(frozen=True, slots=True)
class Chosen:
    settings: Settings
    origins: dict[str, str]  # Of each setting that is not at its default.
    notes: tuple[str, ...]  # What was ignored.


class _Layer(NamedTuple):
    origin: str
    values: dict[str, Any]
    folder: Path = Path()  # What its paths are relative to.


def key_of(name: str) -> str:
    return name.replace("_", "-")


def variable_of(name: str) -> str:
    return f"GREPO_{name.upper()}"


def user_file() -> Path:
    if chosen := os.environ.get("GREPO_CONFIG"):
        return Path(os.path.expanduser(chosen)).absolute()
    return platformdirs.user_config_path("grepo", appauthor=False) / "settings.toml"


def current_folder() -> Path:
    try:
        return Path.cwd()
    except OSError:  # It was deleted.
        return Path()


def read_settings(
    repository: Repository | None, given: Mapping[str, object] = {}, folder: Path = Path()
) -> Chosen:
    """A fault in the repository's file is a note, since the user may not own it. Others raise."""
    notes = list(_misspelt_variables())
    callers = (layer._replace(folder=folder) for layer in (_of_environment(), _of_caller(given)))
    return _merged([_of_user(), _of_repository(repository, notes), *callers], notes)


def settings_from(given: Mapping[str, object]) -> Settings:
    """Whatever the user's file and the environment say."""
    return _merged([_of_caller(given)], []).settings


def _merged(layers: list[_Layer], notes: list[str]) -> Chosen:
    winners = {name: layer for layer in layers for name in layer.values}
    values = {name: layer.values[name] for name, layer in winners.items()}
    origins = {name: layer.origin for name, layer in winners.items()}
    if excluding := [layer for layer in layers if "exclude" in layer.values]:
        values["exclude"] = tuple(glob for layer in excluding for glob in layer.values["exclude"])
        origins["exclude"] = " and ".join(layer.origin for layer in excluding)
    if values.get("llm_url") and _overrules_endpoint(layers, winners):
        values["llm_url"], origins["llm_url"] = None, origins["llm"]
    url = values.get("llm_url")
    if values.get("llm_key") and winners["llm_key"].values.get("llm_url", url) != url:
        del values["llm_key"], origins["llm_key"]  # It was given for another endpoint.
    if model := values.get("model"):
        values["model"] = (winners["model"].folder / os.path.expanduser(model)).absolute()
    for name in ("encoder",) if url else ("encoder", "llm"):
        if values.get(name):
            values[name] = placed(values[name], winners[name].folder)
    for name, value in FOR_THOROUGH.items() if values.get("thorough") else ():
        if not values.get(name):
            values[name], origins[name] = value, "thorough"
    if values.get("rerank") and not (values.get("llm") or url):
        if "llm" not in values or winners["rerank"] is layers[-1]:
            raise InputError("rerank needs an LLM: set llm or llm-url, or leave rerank out")
        values["rerank"] = False
    return Chosen(Settings(**values), origins, tuple(notes))


def _overrules_endpoint(layers: list[_Layer], winners: dict[str, _Layer]) -> bool:
    """Whoever turns the LLM off, or names a file over an endpoint, wants nothing sent there."""
    if (layer := winners.get("llm")) is None:
        return False
    lead, name = layers.index(layer) - layers.index(winners["llm_url"]), layer.values["llm"]
    if name is None:
        return lead >= 0
    is_file = name.lower().endswith(".gguf") or os.path.exists(
        layer.folder / os.path.expanduser(name)
    )
    return lead > 0 and is_file


def _of_caller(given: Mapping[str, object]) -> _Layer:
    values = {
        name: _value(name, value, key_of(name))
        for name, value in given.items()
        if value is not None
    }
    return _Layer("an option", values)


def _of_environment() -> _Layer:
    values = {
        name: _value(name, text, variable_of(name))
        for name in NAMES
        if (text := os.environ.get(variable_of(name)))
    }
    return _Layer("the environment", values)


def _misspelt_variables() -> Iterator[str]:
    known = [name.upper() for name in (*NAMES, "config", "debug", "index_dir", "poll")]
    for variable in sorted(name for name in os.environ if name.startswith("GREPO_")):
        name = variable.removeprefix("GREPO_")
        if name not in known and (near := _nearest(name, known, 0.8)):
            yield f"{variable} is no setting, and is ignored: write GREPO_{near}"


def _of_user() -> _Layer:
    path = user_file()
    try:
        table = _parsed(path.read_bytes(), path)
    except OSError as error:
        is_absent = isinstance(error, FileNotFoundError | NotADirectoryError)
        if is_absent and not os.environ.get("GREPO_CONFIG"):
            return _Layer(str(path), {})
        raise InputError(
            f"cannot read the settings {path} ({error.strerror}): check the file and GREPO_CONFIG"
        ) from None
    if isinstance(tools := table.get("tool"), dict) and isinstance(tools.get("grepo"), dict):
        table |= table.pop("tool")["grepo"]  # As it is written in pyproject.toml.
    _check_format(table, path)
    values = {}
    for key, value in table.items():
        name = _name_of(key, path)
        values[name] = _value(name, value, f"{key} in {path}")
    return _Layer(str(path), values, path.parent)


def _of_repository(repository: Repository | None, notes: list[str]) -> _Layer:
    layer = _Layer(_PROJECT_FILE, {})
    try:
        table = _project_table(repository) if repository else {}
    except InputError as error:
        notes.append(f"{error}; its settings are ignored")
        return layer
    place = f"[tool.grepo] of {_PROJECT_FILE}"
    for key, value in table.items():
        try:
            if (name := _name_of(key, place)) not in _FOR_REPOSITORIES:
                raise InputError(
                    f"{key} in {place} is ignored, since a repository may set only exclude and "
                    f"source-roots: move it to {user_file()}"
                )
            layer.values[name] = _value(name, value, f"{key} in {place}")
        except InputError as error:
            notes.append(str(error))
    return layer


def _project_table(repository: Repository) -> dict[str, Any]:
    if not repository.bare:
        data = worktree.read(repository.root / _PROJECT_FILE, _LARGEST_FILE) or b""
    else:
        try:
            data = repository.git("cat-file", "blob", f"HEAD:{_PROJECT_FILE}")
        except GrepoError:
            return {}
    if b"grepo" not in data.replace(b"\0", b""):  # Most have no such table, and cost no parsing.
        return {}
    tools = _parsed(data, _PROJECT_FILE).get("tool")
    table = tools.get("grepo", {}) if isinstance(tools, dict) else {}
    if not isinstance(table, dict):
        raise InputError(f"tool.grepo in {_PROJECT_FILE} is no table: write [tool.grepo]")
    _check_format(table, _PROJECT_FILE)
    return table


def _parsed(data: bytes, place: object) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(data.decode(json.detect_encoding(data)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not TOML in UTF-8 ({error}): correct it") from None


def _check_format(table: dict[str, Any], place: object) -> None:
    if (found := table.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"format in {place} is {found!r:.40}: write {FORMAT}, or upgrade grepo-localizer"
        )


def _name_of(key: str, place: object) -> str:
    if (name := key.replace("-", "_")) in NAMES:
        return name
    near = _nearest(name.lower(), NAMES, 0.6)
    remedy = f"write {key_of(near)}" if near else "remove it (`grepo doctor` lists the settings)"
    raise InputError(f"{key[:80]!r} in {place} is no setting: {remedy}")


def _nearest(name: str, known: Iterable[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, known, 1, cutoff)), None)


def _value(name: str, value: object, label: str) -> Any:
    try:
        return checked(name, value)
    except ValueError as error:
        shown = "not usable" if name in _SECRET else f"{value!r:.80}"
        raise InputError(f"{label} is {shown}: {error}") from None
