"""Where an import leads, by `package.json` and `tsconfig.json`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from posixpath import basename, dirname, join, normpath
from typing import Any

from grepo_indexer.languages import Role, role_of
from grepo_indexer.languages.javascript.paths import sources_of

_DEEPEST = 8
# A string is kept. A comment goes, and then a comma before a closing bracket.
_STRING = r'("(?:\\.|[^"\\\n])*+"?)'
_NOT_JSON = (rf"{_STRING}|//.*|/\*(?s:.*?)(?:\*/|\Z)", rf"{_STRING}|,(?=\s*+[}}\]])")
# What bundlers' templates set up, in files that only a program can read
_USUAL_ALIASES = {"@/*": ["src/*", "*"], "~/*": ["src/*", "app/*", "*"], "$lib/*": ["src/lib/*"]}


class Packages:
    """A folder is given with its last `/`, so the root is ""."""

    def __init__(self, manifests: Mapping[str, str]) -> None:
        self._texts = manifests
        self._read: dict[str, dict[str, Any]] = {}

    def read(self, path: str) -> dict[str, Any]:
        """Empty if it is missing or broken."""
        if path not in self._read:
            text = self._texts.get(path, "{}")
            for pattern in () if basename(path) == "package.json" else _NOT_JSON:
                text = re.sub(pattern, r"\1", text)
            try:
                self._read[path] = table(json.loads(text))
            except (ValueError, RecursionError):
                self._read[path] = {}
        return self._read[path]

    def around(self, path: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """The packages that a file is in, the nearest first."""
        for folder in _folders_above(path):
            if f"{folder}package.json" in self._texts:
                yield folder, self.read(f"{folder}package.json")

    def folders_of(self, package: str) -> list[str]:
        """Those of a fixture or a vendored copy do not count."""
        return [
            path.removesuffix("package.json")
            for path, text in sorted(self._texts.items())
            if f'"{package}"' in text and basename(path) == "package.json"
            if self.read(path).get("name") == package
            if role_of(f"{path.removesuffix('package.json')}index.js")
            in (Role.SOURCE, Role.AUXILIARY)
        ]

    def candidates(self, importer: str, module: str) -> Iterator[str]:
        """The paths that it may name, the likeliest first. They may lack a suffix, or `/index`."""
        if module.startswith("."):
            target = normpath(join(dirname(importer), module))
            yield target
            yield from self._inside("" if target == "." else f"{target}/", "")
            yield from sources_of(target if target.endswith("js") else f"{target}.js")
            return
        yield from self._configured(importer, module)
        steps = module.split("/")
        size = 2 if module.startswith("@") else 1
        for folder in self.folders_of("/".join(steps[:size])):
            yield from self._inside(folder, "/".join(steps[size:]))
        folder, package = next(self.around(importer), ("", {}))
        for aliases in (table(package.get("imports")), _USUAL_ALIASES):
            for target in _mapped(aliases, module):
                yield from _with_sources(normpath(folder + target))

    def _inside(self, folder: str, subpath: str) -> Iterator[str]:
        """A package's entries are mostly built files, which are not in the repository."""
        package = self.read(f"{folder}package.json")
        exports = package.get("exports")
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        targets = [*_mapped(table(exports), f"./{subpath}".removesuffix("/"))]
        if subpath:
            targets += [subpath, f"src/{subpath}", f"{subpath}.js"]
        elif package:
            entries = [package.get(key) for key in ("source", "module", "main")]
            targets += [*_strings(entries), "src/index", "index"]
        for target in targets:
            yield from _with_sources(normpath(folder + target))

    @cached_property
    def _configurations(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._texts, key=lambda path: (len(path), path)):
            if basename(path).startswith(("tsconfig", "jsconfig")):
                found[path.removesuffix(basename(path))].append(path)
        return found

    def _configured(self, importer: str, module: str) -> Iterator[str]:
        """By all of the nearest folder's, since `tsconfig.json` may only refer to the others."""
        nearest = (self._configurations.get(folder) for folder in _folders_above(importer))
        for path in next(filter(None, nearest), []):
            base_from, base = self._option(path, "baseUrl")
            aliases_from, aliases = self._option(path, "paths")
            root = join(base_from, base) if isinstance(base, str) else aliases_from
            targets = [*_mapped(table(aliases), module), *[module] * isinstance(base, str)]
            yield from (normpath(join(root, target)) for target in targets)

    def _option(self, path: str, name: str) -> tuple[str, Any]:
        """With the folder of the file that sets it, which may be one that this extends."""
        files = [path]
        for file in files:
            if name in (options := table(self.read(file).get("compilerOptions"))):
                return dirname(file), options[name]
            for parent in reversed([*_strings(self.read(file).get("extends"))]):
                scope, _, rest = parent.rpartition("/")
                folders = (
                    [join(dirname(file), scope)] if parent[:1] == "." else self.folders_of(scope)
                )
                found = [normpath(join(it, rest.removesuffix(".json") + ".json")) for it in folders]
                files += found if len(files) < _DEEPEST else []
        return "", None


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object, depth: int = 0) -> Iterator[str]:
    """All in a list, or under conditions such as `import` and `require`."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict) and depth < _DEEPEST:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth + 1)


def _mapped(patterns: Mapping[str, Any], module: str) -> Iterator[str]:
    """By `{"@/*": ["src/*"]}`, the longest pattern first."""
    for pattern in sorted(patterns, key=lambda it: ("*" in it, -len(it))):
        before, star, after = pattern.partition("*")
        if module.startswith(before) and module.endswith(after) if star else module == pattern:
            middle = module.removeprefix(before).removesuffix(after)
            yield from (target.replace("*", middle) for target in _strings(patterns[pattern]))


def _with_sources(path: str) -> list[str]:
    """A declaration file gives way to the code."""
    return [*sources_of(path), path] if path.endswith(".d.ts") else [path, *sources_of(path)]


def _folders_above(path: str) -> Iterator[str]:
    while path:
        path = dirname(path)
        yield f"{path}/" if path else ""
