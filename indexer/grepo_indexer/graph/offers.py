"""Calls from one language into another, by the names that `parsed.OFFERED` binds.

A call is sure if it goes through an import from the project itself, or if it is a declaration
without a body. On a value of unknown type, it stays open, as any such call does.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import Language, language_for, without_suffix
from grepo_indexer.languages.parsed import OFFERED, Kind, Trait

_MOST_TARGETS = 3  # Of one call, as overloads are.
_DEEPEST = 3  # Variables that lead to others.
_STEP = re.compile(r"\(\)|[^.(]+")
_COMPOUND = re.compile(
    r"[a-z0-9](?:_[a-z]|[A-Z])"
)  # read_all and readAll, unlike a built-in `open`


class Offer(NamedTuple):
    node: int
    owner: str  # The class that it is a method of, where the offer says so.
    family: Language


class Offers:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._by_name: dict[str, list[Offer]] = defaultdict(list)
        constructors = []
        for key, node in self._bound():
            owner, _, name = key.rpartition(".")
            if name.endswith("()"):
                constructors.append((name.removesuffix("()"), node))
            else:
                self._by_name[name].append(Offer(node, owner, snapshot.language(node).family))
        names = {snapshot.own_name(it.node): name for name, it in self._all() if not it.owner}
        for owner, node in constructors:
            offer = Offer(node, "", snapshot.language(node).family)
            self._by_name[names.get(owner, owner)].append(offer)

    def __bool__(self) -> bool:
        return bool(self._by_name)

    def _all(self) -> Iterator[tuple[str, Offer]]:
        return ((name, offer) for name, offers in self._by_name.items() for offer in offers)

    def _bound(self) -> Iterator[tuple[str, int]]:
        """A table may name a function of another file."""
        snapshot = self._snapshot
        for file in snapshot.files.joined("files")["may_offer"].nonzero()[0].tolist():
            family = language_for(snapshot.paths[file]).family
            for key, qualified in snapshot.files[file].module_scope.bindings.items():
                if key.startswith(OFFERED) and qualified:
                    found = [
                        node
                        for node in snapshot.named.get(qualified.rpartition(".")[2], ())
                        if snapshot.names[node] == qualified
                        and snapshot.language(node).family is family
                    ]
                    found = [it for it in found if not self._is_stub(it)] or found
                    found = [it for it in found if snapshot.file_of[it] == file] or found
                    if len(found) == 1:
                        yield key.removeprefix(OFFERED), found[0]

    def to(self, family: Language, name: str) -> list[Offer]:
        """What other families offer under a name."""
        return [it for it in self._by_name.get(name, ()) if it.family is not family]

    def names_of(self, node: int) -> list[str]:
        return [name for name, offer in self._all() if offer.node == node]

    def may_be_called_by(self, node: int) -> bool:
        calls = self._snapshot.scope(node).calls
        return bool(self.declared(node)) or any(self.called(node, it) != [] for it in calls)

    def called(self, node: int, callee: str) -> list[int] | None:
        """For a call that its own language cannot resolve. None if it only may be to an offer."""
        module, steps = self._traced(node, callee)
        family = self._snapshot.language(node).family
        offers = self.to(family, steps[-1]) if steps else []
        if not offers:
            return []
        if module is None:
            return self._not_imported(node, callee, offers)
        if not self._is_ours(module):
            # A module's own variable may hold a library that it has loaded.
            return None if "()" in steps and self._is_on_variable(node, callee) else []
        before = steps[:-2] if steps[-2:-1] == ["()"] else steps[:-1]
        owner = before[-1] if before else ""
        if classes := {self._snapshot.own_name(it.node) for it in self.to(family, owner)}:
            members = [it for it in offers if it.owner in classes]
            offers = members or [it for it in offers if not it.owner]
        elif "()" in before or self._is_defined(family, owner):
            return None
        else:
            offers = [it for it in offers if not it.owner]
        return _few(offers) or None

    def declared(self, node: int) -> list[int]:
        """What implements a function without a body, such as a native method."""
        snapshot = self._snapshot
        family, (*owners, name) = snapshot.language(node).family, snapshot.names[node].split(".")
        offers = self.to(family, name) if self._is_stub(node) else []
        if not owners:
            return _few([it for it in offers if not it.owner])
        classes = {owners[-1], *(snapshot.own_name(it.node) for it in self.to(family, owners[-1]))}
        return _few(
            [
                it
                for it in offers
                if it.owner in classes
                or (not it.owner and _folded(owners[-1]) in _folded(self._label(it.node)))
            ]
        )

    def _label(self, node: int) -> str:
        return self._snapshot.symbol(node).rpartition("/")[2]

    def _traced(self, node: int, chain: str) -> tuple[str | None, list[str]]:
        """The module that a chain's first name is from, if any, and the steps from there."""
        snapshot, steps = self._snapshot, _STEP.findall(chain)
        local, top = snapshot.scope(node), snapshot.files[snapshot.file_of[node]].scopes[0]
        for _ in range(_DEEPEST if steps else 0):
            value = local.bindings.get(steps[0], top.bindings.get(steps[0], ""))
            if value.startswith("@") and ":" in value:
                module, _, member = value[1:].rpartition(":")
                return module or member, [member] * bool(member) + steps[1:]
            if not value or value.startswith("@"):
                break
            steps[:1] = _STEP.findall(value) or ["?"]
        return None, steps

    def _not_imported(self, node: int, callee: str, offers: list[Offer]) -> list[int]:
        """A bare name may come from a header, or from an import of everything."""
        snapshot = self._snapshot
        top = snapshot.files[snapshot.file_of[node]].scopes[0]
        if "." in callee or callee in snapshot.scope(node).bindings or callee in top.bindings:
            return []
        is_imported = any(self._is_extension(_last_word(star)) for star in top.stars)
        is_meant = is_imported or _COMPOUND.search(callee)
        return _few([it for it in offers if not it.owner]) if is_meant else []

    def _is_on_variable(self, node: int, callee: str) -> bool:
        snapshot, receiver = self._snapshot, callee.rpartition(".")[0]
        top = snapshot.files[snapshot.file_of[node]].scopes[0]
        return not top.bindings.get(receiver, "@").startswith("@")

    def _is_ours(self, module: str) -> bool:
        """`.io`, `kit._io`, `@kit/native` or `_io`; but not `numpy`. One letter is no package."""
        word = _last_word(module) if "/" in module else module.partition(".")[0]
        return (
            len(word) < 2
            or module[0] == "."
            or self._is_extension(word)
            or _folded(word) in self._folders
        )

    def _is_extension(self, word: str) -> bool:
        return word.startswith("_") or word in self._by_name

    @cached_property
    def _folders(self) -> set[str]:
        """With the files that offer something, which an extension is often named after."""
        snapshot = self._snapshot
        folders = {path.rpartition("/")[0] for path in snapshot.paths}
        folders |= {without_suffix(snapshot.path(offer.node)) for _, offer in self._all()}
        names = {_folded(name) for folder in folders for name in folder.split("/")}
        return names | {name.removesuffix("module") for name in names}

    def _is_defined(self, family: Language, name: str) -> bool:
        snapshot = self._snapshot
        namesakes = snapshot.named.get(name, ()) if name else ()
        return any(snapshot.language(it).family is family for it in namesakes)

    def _is_stub(self, node: int) -> bool:
        is_function = int(self._snapshot.kinds[node]) == Kind.FUNCTION
        return is_function and bool(int(self._snapshot.nodes["traits"][node]) & Trait.STUB)

    def suspects(self, names: list[str]) -> list[int]:
        """Every node that may call what is offered under these names, also by an alias."""
        snapshot, found = self._snapshot, set[int]()
        for name in names:
            spelling = list(snapshot.spelling(name))
            bindings = (pair for it in spelling for pair in snapshot.scope(it).bindings.items())
            aliases = {it for it, value in bindings if value.endswith((f":{name}", f".{name}"))}
            found.update(spelling, snapshot.named.get(name, ()))
            found.update(*map(snapshot.spelling, aliases - {name}))
        return sorted(found)


def is_mixed(snapshot: Snapshot) -> bool:
    return len({language.family for language in snapshot.languages}) > 1


def offers_in(snapshot: Snapshot) -> Offers | None:
    return (Offers(snapshot) or None) if is_mixed(snapshot) else None


def _few(offers: list[Offer]) -> list[int]:
    nodes = list(dict.fromkeys(offer.node for offer in offers))
    return nodes if len(nodes) <= _MOST_TARGETS else []


def _last_word(module: str) -> str:
    """Of `kit._io`, and of `./build/io.node`."""
    return module.rpartition("/")[2].partition(".")[0] if "/" in module else module.split(".")[-1]


def _folded(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()
