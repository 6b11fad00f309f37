"""A package is a folder, and `go.mod` says what the folders under it are imported as."""

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from posixpath import dirname

from grepo_indexer.languages.common.linking import OUTSIDE, Files, Named, ScopedLinker, Value
from grepo_indexer.languages.parsed import Kind

_MODULE = re.compile(r'^module[ \t]+"?([^\s"]+)', re.MULTILINE)


class GoLinker(ScopedLinker):
    RECEIVERS = PARENTS = ()

    @cached_property
    def _modules(self) -> dict[str, str]:
        """Each module's folder by its path, the longest path first."""
        texts = self.manifests()
        found = {
            it[1]: dirname(path) for path, text in texts.items() if (it := _MODULE.search(text))
        }
        return dict(sorted(found.items(), key=lambda item: -len(item[0])))

    def imported(self, file: int, module: str) -> Files:
        for path, root in self._modules.items():
            if f"{module}/".startswith(f"{path}/"):
                folder = f"{root}{module.removeprefix(path)}".lstrip("/")
                return Files(tuple(self.folders.get(folder, ())))
        host, *rest = module.split("/")
        if self._modules or "." not in host:
            return OUTSIDE
        # Before modules: a host, an owner, the repository, and then the folder.
        return Files(tuple(self.folders.get("/".join(rest[2:]), ()) if len(rest) > 2 else ()))

    def neighbours(self, file: int) -> Sequence[int]:
        return self.folders[dirname(self.snapshot.paths[file])]

    def exported(self, files: Files, name: str, depth: int) -> Value:
        return next((Named(file, name) for file in self.defining(files.numbers, name)), None)

    def may_hold_members(self, owner: Named, file: int) -> bool:
        return dirname(self.snapshot.paths[owner.file]) == dirname(self.snapshot.paths[file])

    def by_name(self, file: int | None, name: str) -> Value:
        """Whatever Go code uses, it imports."""
        return None

    def command(self, test: int) -> str:
        snapshot = self.snapshot
        words = ["go", "test", f"./{dirname(snapshot.path(test))}".rstrip("/")]
        root = max(
            (it for it in self._modules.values() if snapshot.path(test).startswith(f"{it}/")),
            key=len,
            default="",
        )
        if root:  # A module inside the repository is tested from its own folder.
            words[2:] = ["-C", root, "." + words[2].removeprefix(f"./{root}")]
        if int(snapshot.kinds[test]) == Kind.FUNCTION:  # A suite's method runs as a subtest.
            words += ["-run", "/" * ("." in snapshot.names[test]) + f"^{snapshot.own_name(test)}$"]
        return shlex.join(words)
