"""RSpec and Minitest: what a spec's names mean, what runs before a test, and how to run one."""

import re
import shlex
from functools import cached_property
from posixpath import dirname

from grepo_indexer.languages.common.linking import Named, Value
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.ruby.linking import outwards
from grepo_indexer.languages.ruby.mentions import RubyMentionLinker

_SETUP = ("setup", "before", "around")


class RubyTestLinker(RubyMentionLinker):
    def sent_to_self(self, node: int, name: str, depth: int) -> Value:
        """In a spec: a `let` or a helper of a group around it, or the class that is described."""
        file, qualified, _ = self.named(node)
        if not self.is_in_tests(file) or self._is_of_class(node):
            return super().sent_to_self(node, name, depth)
        groups = list(outwards(qualified))[1:]
        for group in groups:
            if self.snapshot.lookup(file, group + name) is not None:
                return Named(file, group + name)
        for group in groups[:-1] if name in ("described_class", "subject") else ():
            for described in self.openings(None, group[:-1])[:1]:
                return self.named(described, name == "subject")
        return self.by_name(file, name)

    def _is_of_class(self, node: int) -> bool:
        return bool(self.snapshot.kinds[node] == Kind.CLASS) or self.owner(node) is not None

    def before(self, test: int) -> list[int]:
        file, qualified, _ = self.named(test)
        owner = self.owner(test)
        found = [
            self.snapshot.lookup(file, it + name) for it in outwards(qualified) for name in _SETUP
        ]
        found.append(None if owner is None else self.method(owner, "setup"))
        return [it for it in dict.fromkeys(found) if it is not None]

    def is_collected(self, test: int) -> bool:
        """Outside a class or a group, `test_data` is a helper."""
        is_method = self.snapshot.own_name(test).startswith("test_")
        return self.owner(test) is not None if is_method else "." in self.snapshot.names[test]

    @cached_property
    def _gems(self) -> dict[str, str]:
        """The text of each folder's Gemfile and gemspecs."""
        found: dict[str, str] = {}
        for path, text in self.manifests().items():
            folder = path[: path.rfind("/") + 1]
            found[folder] = found.get(folder, "") + text
        return found

    def command(self, test: int) -> str:
        """A gem inside the repository is tested from its own folder."""
        snapshot = self.snapshot
        folders = list(outwards(dirname(snapshot.path(test)), "/"))
        root = next((it for it in folders if it in self._gems), "")
        path, gems = snapshot.path(test).removeprefix(root), self._gems.get(root, "")
        path = f"./{path}" if path.startswith("-") else path
        required = snapshot.scope(self.module(int(snapshot.file_of[test]))).stars
        is_minitest = any(it.startswith("minitest") for it in required) or (
            "minitest" in gems and "rspec" not in gems
        )
        is_function = snapshot.kinds[test] == Kind.FUNCTION
        if path.endswith("_spec.rb") and not is_minitest:
            lines = [first for first, _ in snapshot.scope(test).spans] if is_function else []
            words = ["rspec", ":".join(map(str, [path, *lines]))]
        else:
            words = ["ruby", "-Ilib", "-Ispec" if path.startswith("spec/") else "-Itest", path]
            words += ["-n", _filter(snapshot.own_name(test))] if is_function else []
        if any(f"{it}Gemfile" in snapshot.manifests for it in folders):
            words[:0] = ["bundle", "exec"]
        return (f"cd {shlex.quote('./' + root[:-1])} && " if root else "") + shlex.join(words)


def _filter(name: str) -> str:
    """A title's method may be `test_0001_won't add`, `test_won't_add` or `test_won_t_add`."""
    if name.startswith("test_"):
        return name
    title = name.partition(" ")[2] or "anonymous"
    pattern = re.sub(r"[\W_]+", lambda marks: "." if marks[0] == " " else ".*", title)
    return f"/^test.*[_ ]{pattern}$/"
