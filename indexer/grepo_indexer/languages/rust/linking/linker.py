"""Follows paths through modules, and calls of methods through the types that are written down."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import OUTSIDE, Files, Named, ScopedLinker, Value
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.linker import Users, Variable
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.languages.rust.chains import HAS_CASES, IMPLEMENTS, IS_MACRO, PATH, UNWRAP, WRAP
from grepo_indexer.languages.rust.linking import standard
from grepo_indexer.languages.rust.linking.modules import ELSEWHERE, Item, Module, Modules, steps_of

_DEEPEST = 8
_STEP = re.compile(r"\(\)|[^.(]+")
_CALL = "()"


class RustLinker(ScopedLinker):
    RECEIVERS, PARENTS = ("self", "Self"), ()
    BUILT_IN = standard.PRELUDE
    MARKS = (IMPLEMENTS, IS_MACRO)

    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self.forget()

    def forget(self) -> None:
        super().forget()
        self._modules = Modules(self.snapshot)
        self._values: dict[tuple[int, str, str, int], tuple[Item, int]] = {}
        self._owners: dict[int, int | None] = {}
        self._members: dict[str, dict[str, list[int]]] = {}

    # Chains. Beside each item goes the number of `Option`s and `Result`s that it is in.

    def resolve(self, node: int, chain: str, depth: int = 0) -> Value:
        return _as_value(*self._evaluate(node, chain, "", depth))

    def first(self, node: int, name: str, depth: int) -> Value:
        if name.islower() and name != "self" and name not in self.snapshot.scope(node).bindings:
            return _as_value(self._in_scope(node, name, leads=True), 0)
        return self.resolve(node, name, depth)

    def follow(self, value: Value, steps: Iterable[str], depth: int) -> Value:
        if isinstance(value, Files):
            start = Module(value.numbers[0]) if value.numbers else ELSEWHERE
            return _as_value(*self._follow(start, 0, list(steps), "", depth))
        return _as_value(*self._follow(value, 0, list(steps), "", depth))

    def _evaluate(self, node: int, chain: str, after: str, depth: int) -> tuple[Item, int]:
        """`after` is the step that would come next: a field and a method may share a name."""
        key = node, chain, after, depth
        if key not in self._values:
            first, *steps = _STEP.findall(chain) or ["?"]
            found: tuple[Item, int] = None, 0
            if first == PATH and steps:
                first, *steps = steps
                found = self._in_scope(node, first, leads=True), 0
            elif first != "?" and depth <= _DEEPEST:
                found = self._variable(node, first, depth)
            self._values[key] = self._follow(*found, steps, after, depth)
        return self._values[key]

    def _variable(self, node: int, name: str, depth: int) -> tuple[Item, int]:
        snapshot = self.snapshot
        is_module = int(snapshot.kinds[node]) == Kind.MODULE
        if name in self.RECEIVERS:
            receiver = None if is_module else self.receiver(node)
            return receiver and receiver._replace(is_instance=name == "self"), 0
        bound = None if is_module else snapshot.scope(node).bindings.get(name)
        is_own = int(snapshot.kinds[node]) == Kind.FUNCTION or bound != "Self"  # Unlike a variant.
        if bound is not None and not bound.startswith("@") and is_own:
            return self._evaluate(node, bound, "", depth + 1)
        return self._static(self._in_scope(node, name, leads=False), depth)

    def _in_scope(self, node: int, name: str, leads: bool) -> Item:
        """What a name that is no variable means in a node."""
        snapshot, modules, file = self.snapshot, self._modules, int(self.snapshot.file_of[node])
        module = modules.around(file, snapshot.names[node])
        if int(snapshot.kinds[node]) == Kind.FUNCTION:
            scope = snapshot.scope(node)
            if (bound := scope.bindings.get(name, "")).startswith("@"):
                return modules.path(module, steps_of(bound), leads)
            for star in scope.stars:
                globbed = modules.path(module, star.partition(":")[2].split("."), leads=True)
                is_ours = isinstance(globbed, Module) and globbed != ELSEWHERE
                if is_ours and (found := self._follow_path(globbed, name, leads)):
                    return found
        return modules.start(module, name, leads) or self._only_type(file, name)

    def _follow_path(self, module: Item, name: str, leads: bool) -> Item:
        return self._modules.item(module, name, leads) if isinstance(module, Module) else None

    def _only_type(self, file: int, name: str) -> Named | None:
        """A macro may have imported it. Short names are those of type parameters."""
        is_type = len(name) > 2 and name[0].isupper() and name not in self.BUILT_IN
        package = self._package(file) if is_type and name in self.snapshot.named else None
        found = [] if package is None else list(map(self.named, self.top_level(name)))
        return found[0] if len(found) == 1 and self._package(found[0].file) == package else None

    def _package(self, file: int) -> str:
        return self._modules.packages.around(self.snapshot.paths[file])

    def _static(self, item: Item, depth: int) -> tuple[Item, int]:
        """A constant is a value of its type, and an alias is the type that it stands for."""
        if not isinstance(item, Named) or self.node_of(item) is not None:
            return item, 0
        value = self._modules.scope(item.file).bindings.get(item.name, "")
        return self._evaluate(self.module(item.file), value, "", depth + 1)

    def _follow(
        self, item: Item, wraps: int, steps: Sequence[str], after: str, depth: int
    ) -> tuple[Item, int]:
        is_passed = False  # Whether the call that comes next gives the item itself.
        for step, following in zip_longest(steps, steps[1:], fillvalue=after):
            if item is None:
                break
            if is_passed:
                is_passed = False
            elif step in (WRAP, UNWRAP):
                wraps += 1 if step == WRAP else -1
                item = item if wraps >= 0 else None
            elif isinstance(item, Module):
                leads = following not in (_CALL, "") and not step.isupper()
                found = None if step == _CALL else self._modules.item(item, step, leads)
                item, wraps = self._static(found, depth)
            elif wraps:
                is_passed, wraps = True, wraps - (step in standard.UNWRAPPING)
                item = item if step in standard.UNWRAPPING or step in standard.PASSING else None
            elif step == _CALL:
                item, wraps = self._result(item, depth)
            elif member := self._member(item, step, following == _CALL, depth):
                item, wraps = member
            else:
                is_ours = self.node_of(item) is not None
                is_passed = is_ours and following == _CALL and step in standard.COPYING
                item = item._replace(is_instance=True) if is_passed else None
        return (None, 0) if is_passed else (item, wraps)

    def _result(self, called: Named, depth: int) -> tuple[Item, int]:
        node = self.node_of(called)
        if called.is_instance:
            return None, 0
        if node is None:  # A type of another crate, whose `impl` is here.
            return called._replace(is_instance=True), 0
        returns = self.snapshot.scope(node).returns
        if returns or int(self.snapshot.kinds[node]) == Kind.FUNCTION:
            return self._evaluate(node, returns, "", depth + 1)
        return called._replace(is_instance=True), 0

    def _member(
        self, owner: Named, name: str, is_called: bool, depth: int
    ) -> tuple[Item, int] | None:
        snapshot, node = self.snapshot, self.node_of(owner)
        if node is None:
            found = self.own_member(owner, name)
            return found and (found, 0)
        if int(snapshot.kinds[node]) != Kind.CLASS:
            return None
        scope = snapshot.scope(node)
        if scope.bindings.get(name) == "Self":
            return owner._replace(is_instance=False), 0
        if name in scope.bindings and not is_called and (owner.is_instance or name.isupper()):
            return self._evaluate(node, scope.bindings[name], "", depth + 1)
        if (method := self.method(node, name)) is not None:
            return self.named(method), 0
        aliased, wraps = self._evaluate(node, scope.returns, "", depth + 1)
        if isinstance(aliased, Named) and not wraps:
            aliased = aliased._replace(is_instance=owner.is_instance)
            return self._member(aliased, name, is_called, depth + 1)
        return None

    # Types, whose `impl`s may be anywhere

    def own_member(self, owner: Named, name: str) -> Named | None:
        wanted, type_node = f"{owner.name}.{name}", self.node_of(owner)
        if self.snapshot.lookup(owner.file, wanted) is not None:
            return Named(owner.file, wanted)
        others = self._by_owner(name).get(owner.name.rpartition(".")[2], ())
        found = (it for it in others if type_node is not None and self.owner(it) == type_node)
        return next(map(self.named, found), None)

    def _by_owner(self, name: str) -> dict[str, list[int]]:
        if name not in self._members:
            found, names = defaultdict(list), self.snapshot.names
            for node in self.snapshot.named.get(name, ()) if name else ():
                found[names[node].rpartition(".")[0].rpartition(".")[2]].append(node)
            self._members[name] = {owner: list(self.ours(it)) for owner, it in found.items()}
        return self._members[name]

    def owner(self, node: int) -> int | None:
        if node not in self._owners:
            snapshot, file = self.snapshot, int(self.snapshot.file_of[node])
            name = snapshot.names[node].removeprefix(self._module_of(node).prefix)
            path = snapshot.scope(node).bindings.get("Self") or name.rpartition(".")[0]
            is_method = int(snapshot.kinds[node]) == Kind.FUNCTION
            self._owners[node] = self._type(file, node, path) if path and is_method else None
        return self._owners[node]

    def receiver(self, node: int) -> Named | None:
        found = super().receiver(node)
        is_module = found and f"{found.name}." == self._module_of(node).prefix
        return None if is_module else found

    def _module_of(self, node: int) -> Module:
        return self._modules.around(int(self.snapshot.file_of[node]), self.snapshot.names[node])

    def _type(self, file: int, user: int, chain: str) -> int | None:
        """By paths alone, since members depend on it."""
        steps = chain.removeprefix(f"{PATH}.").split(".")
        found = self._modules.path(self._module_of(user), steps, leads=True)
        found = found or self._only_type(file, chain)
        is_named = isinstance(found, Named) and (steps[0].islower() or len(steps) == 1)
        node = self.node_of(found) if is_named and isinstance(found, Named) else None
        return node if node is not None and int(self.snapshot.kinds[node]) == Kind.CLASS else None

    def _types(self, user: int, chains: Iterable[str]) -> list[int]:
        found = (self._type(int(self.snapshot.file_of[user]), user, it) for it in chains)
        return [it for it in dict.fromkeys(found) if it is not None and it != user]

    def bases(self, node: int) -> list[int]:
        """A trait's supertraits, and the traits that a type derives or implements in its file."""
        if node not in self._bases:
            self._bases[node] = self._types(node, self.snapshot.scope(node).bases)
        return self._bases[node]

    def _traits(self, method: int) -> list[int]:
        return self._types(method, self.snapshot.scope(method).bindings.get(IMPLEMENTS, "").split())

    def overridden(self, node: int) -> int | None:
        """By its own `impl`, which may be for a type of another crate."""
        return self._method_among(self._traits(node), self.snapshot.own_name(node))

    def overriders(self, method: int) -> list[int]:
        others = self.ours(self.snapshot.named.get(self.snapshot.own_name(method), ()))
        is_member = self.owner(method) is not None
        return [it for it in self.sweep(others) if is_member and self.overridden(it) == method]

    def users(self, node: int) -> Users:
        """With the types that implement a trait in another file than their own."""
        found = super().users(node)
        if int(self.snapshot.kinds[node]) == Kind.CLASS:
            methods = self.sweep(self.ours(self.snapshot.spelling(self.snapshot.own_name(node))))
            owners = {self.owner(it) for it in methods if node in self._traits(it)}
            found.subclasses.extend(sorted(it for it in owners - {*found.subclasses} if it))
        return found

    def suspects(self, node: int) -> Iterable[int]:
        """Also those that spell it `Self`, or by another name that a `use` gives it."""
        snapshot, name = self.snapshot, self.snapshot.own_name(node)
        found, names = set(snapshot.spelling(name)), {name}
        for other in self.ours(sorted(found)):
            bindings = snapshot.scope(other).bindings.items()
            names.update(it.rpartition(".")[2] for it, to in bindings if to.endswith(f":{name}"))
        found.update(*map(snapshot.spelling, names - {name}))
        if int(snapshot.kinds[node]) == Kind.CLASS:
            found.update(snapshot.members(node))
        return sorted(found)

    def _is_method(self, node: int) -> bool:
        return int(self.snapshot.kinds[node]) == Kind.FUNCTION and self.receiver(node) is not None

    # What `Linker` asks

    def targets(self, node: int, callee: str) -> list[int] | None:
        if callee.endswith("!"):
            return self._macro(node, callee[:-1].removeprefix(f"{PATH}.").split("."))
        item, _ = self._evaluate(node, callee, _CALL, 0)
        if isinstance(item, Named) and not item.is_instance:
            found = self.node_of(item)
            return [] if found is None else [found]
        name = callee.rpartition(".")[2]
        is_closed = item == ELSEWHERE or name in standard.METHODS or name[:1].isupper()
        return [] if is_closed or ".debug_" in callee else None  # `f.debug_struct(…).field(…)`

    def _macro(self, user: int, steps: list[str]) -> list[int]:
        """One is seen below its definition, or from its crate's root, so it is found by name."""
        snapshot, modules, file = self.snapshot, self._modules, int(self.snapshot.file_of[user])
        module = self._module_of(user)
        bound = snapshot.scope(user).bindings.get(steps[0], "")
        if not bound.startswith("@"):
            bound = modules.scope(file).bindings.get(module.prefix + steps[0], "")
        if len(steps) == 1 and bound.startswith("@"):
            steps = steps_of(bound)
        namesakes = self.namesakes(steps[-1])
        found = [it for it in namesakes if IS_MACRO in snapshot.scope(it).bindings]
        start = modules.start(module, steps[0], leads=True) if found and steps[1:] else module
        if not found or not isinstance(start, Module) or start == ELSEWHERE:
            return []
        root = modules.ancestry(start.file)[0]
        found = (
            [it for it in found if snapshot.file_of[it] == start.file]
            or [it for it in found if modules.ancestry(int(snapshot.file_of[it]))[0] == root]
            or [it for it in found if steps[1:] or steps[0] not in standard.MACROS]
        )
        found = [it for it in found if self._module_of(it) == module] or found
        return found if len(found) == 1 else []

    def reads(self, node: int) -> list[int]:
        """`Kind::Empty` reads `Kind`. Without a call, a value's member is a field."""
        found, known = [], self.snapshot.named
        bindings = self.snapshot.scope(node).bindings
        for chain in self.snapshot.scope(node).reads:
            first, *rest = names = chain.split(".")
            if (first == "self" or first in bindings) and first.islower() and chain.islower():
                continue
            if any(name in known for name in names[-2:]):
                is_path = rest and not first[0].isupper()
                item, _ = self._evaluate(node, f"{PATH}.{chain}" if is_path else chain, "", 0)
                if isinstance(item, Named) and not item.is_instance:
                    found.append(self.node_of(item))
        return [read for read in found if read is not None]

    def _is_use(self, node: int, chain: str, variable: Variable) -> bool | None:
        """A constant is found by its path, and a field by the type of what stands before it."""
        steps, snapshot = _STEP.findall(chain.removeprefix(f"{PATH}.")), self.snapshot
        if variable.name not in steps:
            return False
        before = steps[: steps.index(variable.name)]
        if snapshot.kinds[variable.owner] == Kind.CLASS:
            after = steps[len(before) + 1 :] + [_CALL] * (chain in snapshot.scope(node).calls)
            if not before or (after[:1] == [_CALL] and variable.name.islower()):
                return False
            holder = self.resolve(node, ".".join(before).replace(".()", _CALL))
            return None if holder is None else self.node_of(holder) == variable.owner
        item = self._in_scope(node, steps[0], leads=bool(before))
        for count, step in enumerate(steps[1 : len(before) + 1], 1):
            item = self._follow_path(item, step, leads=count < len(before))
        return item == Named(int(snapshot.file_of[variable.owner]), variable.name)

    def command(self, test: int) -> str:
        snapshot = self.snapshot
        root, path = self._modules.ancestry(int(snapshot.file_of[test]))
        words = ["cargo", "test", *self._modules.packages.options(snapshot.paths[root])]
        names = [*path, *snapshot.names[test].split(".")]
        name = "::".join(f"r#{it}" if it in standard.RESERVED else it for it in names)
        if int(snapshot.kinds[test]) != Kind.FUNCTION:  # The tests of its module.
            return shlex.join([*words, name.rpartition("::")[0] + "::"] if names[1:] else words)
        words.append(name)
        has_cases = HAS_CASES in snapshot.scope(test).bindings  # Each is a test below its name.
        return shlex.join(words if has_cases else [*words, "--", "--exact"])


def _as_value(item: Item, wraps: int) -> Value:
    if isinstance(item, Module):
        return OUTSIDE if item == ELSEWHERE else Files((item.file,))
    return None if wraps else item
