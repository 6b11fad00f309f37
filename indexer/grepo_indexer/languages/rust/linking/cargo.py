"""The packages that `Cargo.toml` files describe.

A query may ask about fifty of them, so only the tables that it asks for are parsed.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Mapping
from fnmatch import fnmatch
from functools import cached_property
from posixpath import basename, dirname, join, normpath, relpath
from typing import Any

_NAME = re.compile(r"""\bname[ \t]*+=[ \t]*+["']([\w-]++)""")
# Before `[lib]`, `[[bin]]` and `[target.'cfg(unix)'.dependencies]`
_TABLE = re.compile(r"^(?=[ \t]*+\[[^,\n]*\][ \t\r]*+(?:#|$))", re.MULTILINE)
_RENAMES = re.compile(r"package[ \t]*+=")
_DEPENDENCIES = ("dependencies", "dev-dependencies", "build-dependencies")
_TARGETS = {"tests": "test", "examples": "example", "benches": "bench", "src/bin": "bin"}


def crate_name(package: str) -> str:
    return package.replace("-", "_")


class Packages:
    """A package is known by its folder, which is "" at the root."""

    def __init__(self, manifests: Mapping[str, str]) -> None:
        ours = (path for path in sorted(manifests) if basename(path) == "Cargo.toml")
        self._texts = {dirname(path): manifests[path] for path in ours}
        self._parsed: dict[tuple[str, str], dict[str, Any]] = {}

    def _get(self, folder: str, kind: type, *keys: str) -> Any:
        """An empty one of that kind where the manifest has anything else, or is broken."""
        if (folder, keys[0]) not in self._parsed:
            start, *tables = _TABLE.split(self._texts.get(folder, "").lstrip("\ufeff"))
            wanted = (it for it in tables if it.lstrip("[ \t").startswith(keys[0]))
            try:
                self._parsed[folder, keys[0]] = tomllib.loads("\n".join([start, *wanted]))
            except (tomllib.TOMLDecodeError, RecursionError):
                self._parsed[folder, keys[0]] = {}
        value: Any = self._parsed[folder, keys[0]]
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value if isinstance(value, kind) else kind()

    @cached_property
    def _spelling(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for folder, text in self._texts.items():
            for name in {*map(crate_name, _NAME.findall(text))}:
                found[name].append(folder)
        return dict(found)

    def name(self, folder: str) -> str:
        return str(self._get(folder, str, "package", "name"))

    def named(self, crate: str) -> list[str]:
        """By the name of the package, or of its library."""
        return [
            folder
            for folder in self._spelling.get(crate_name(crate), ())
            if crate_name(crate)
            in (crate_name(self.name(folder)), self._get(folder, str, "lib", "name"))
        ]

    def around(self, path: str) -> str:
        while (path := dirname(path)) and path not in self._texts:
            pass
        return path

    def library(self, folder: str) -> str:
        return normpath(join(folder, self._get(folder, str, "lib", "path") or "src/lib.rs"))

    def dependency(self, user: str, crate: str) -> str | None:
        """The package that another calls by this name. Among namesakes, the one it points to."""
        entry: dict[str, Any] = {}
        text, found = self._texts.get(user, ""), self.named(crate)
        if len(found) == 1 and not _RENAMES.search(text):
            return found[0]
        for spelling in {crate, crate.replace("_", "-")}:
            if spelling in text:
                entry |= self._get("", dict, "workspace", "dependencies", spelling)
                for table in _DEPENDENCIES:
                    entry |= self._get(user, dict, table, spelling)
        found = self.named(str(entry.get("package", crate)))
        if len(found) > 1:
            wanted = (user, normpath(join(user, str(entry.get("path", "")))), entry.get("path"))
            found = [folder for folder in found if folder in wanted] or found
        return min(found, key=len, default=None)

    def declared(self, folder: str) -> dict[str, list[str]]:
        """The roots that the manifest names, each with Cargo's option for it."""
        found = {self.library(folder): ["--lib"]}
        for kind in _TARGETS.values():
            for target in self._get(folder, list, kind):
                if isinstance(target, dict) and {"name", "path"} <= target.keys():
                    path = normpath(join(folder, str(target["path"])))
                    found[path] = [f"--{kind}", str(target["name"])]
        return found

    def options(self, root: str) -> list[str]:
        """Those that choose the crate with this root file, from the repository's root."""
        folder = self.around(root)
        name, inside = self.name(folder), relpath(root, folder or ".")
        above, _, stem = inside.removesuffix(".rs").removesuffix("/main").rpartition("/")
        target = [f"--{_TARGETS[above]}", stem] if above in _TARGETS else []
        if inside == "src/main.rs" and name:
            target = ["--bin", name]
        return self._package_options(folder) + self.declared(folder).get(root, target)

    def _package_options(self, folder: str) -> list[str]:
        members, excluded = (self._get("", list, "workspace", it) for it in ("members", "exclude"))
        is_member = any(fnmatch(folder, normpath(str(it))) for it in members)
        if self.name(folder) and (not folder or (is_member and folder not in excluded)):
            return ["-p", self.name(folder)]
        return ["--manifest-path", f"{folder}/Cargo.toml"] if folder else []
