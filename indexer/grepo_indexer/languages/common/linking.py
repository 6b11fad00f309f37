"""Follows a chain through declared types, imports and what a file can see; and else by name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import ClassVar, NamedTuple

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.linker import Linker, Meaning, Snippet, Uses, Variable
from grepo_indexer.languages.parsed import Kind

_DEEPEST = 8  # Bindings that lead to others.
_MOST_NAMESAKES = 300  # Among more, a name alone says nothing.
_MOST_MEANINGS = 3
_STEP = re.compile(r"\(\)|[^.(]+")
# In an issue's code: `Reader.open(`, `io::read(`
_CALLED = re.compile(r"(?<![\w$.:])[A-Za-z_$][\w$]*+(?:(?:\.|::|->)[\w$]++){0,8}+(?=\()")
# `reader = new Reader(`, `reader := Reader{`, `Reader reader =`
_MADE = re.compile(
    r"(?<![\w$])(?:(?P<type>[A-Z][\w$]*+) (?P<typed>[a-z][\w$]*+) ?[=;]"
    r"|(?P<name>[\w$]++) ?:?= ?(?:new |&)?(?P<maker>[A-Za-z_][\w$.:]*+) ?[({<])"
)


class Named(NamedTuple):
    """A qualified name in a file. It need be no node: an object that holds functions is none."""

    file: int
    name: str
    is_instance: bool = False


class Files(NamedTuple):
    """A module, package or namespace. Without files, it is outside the repository."""

    numbers: tuple[int, ...]


OUTSIDE = Files(())
Value = Named | Files | None  # None is unknown.


class ScopedLinker(Linker):
    """A language's subclass overrides the methods under "What a language knows"."""

    RECEIVERS: ClassVar[tuple[str, ...]] = ("this",)  # The method's own instance, or its type.
    PARENTS: ClassVar[tuple[str, ...]] = ("super",)
    SEES_MEMBERS = False  # Whether `read()` in a method may mean `this.read()`.
    BUILT_IN: ClassVar[frozenset[str]] = frozenset()  # Names that are never linked by name alone.

    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self._bases: dict[int, list[int]] = {}
        self._globals: dict[tuple[int, str, int], Value] = {}

    def forget(self) -> None:
        super().forget()
        self._bases, self._globals = {}, {}

    # What a language knows

    def imported(self, file: int, module: str) -> Files | None:
        """What an import in `file` names. None leaves its names to be found by name."""
        return None

    def neighbours(self, file: int) -> Sequence[int]:
        """The files whose names it sees without an import, as those of its package."""
        return ()

    def exported(self, files: Files, name: str, depth: int) -> Value:
        """A name that these files define, or bring in and pass on."""
        for file in self.defining(files.numbers, name):
            return Named(file, name)
        found = (self.of_file(file, name, depth + 1) for file in files.numbers[:_MOST_NAMESAKES])
        return next(filter(None, found), None)

    def may_hold_members(self, owner: Named, file: int) -> bool:
        """Whether another file can define members of a type, as Go's package can."""
        return False

    def by_name(self, file: int | None, name: str) -> Value:
        """The only one of that name anywhere, or else in the file's folder."""
        snapshot = self.snapshot
        found = [] if name in self.BUILT_IN else self.top_level(name)
        if len(found) > 1 and file is not None:
            found = [
                it for it in found if dirname(snapshot.path(it)) == dirname(snapshot.paths[file])
            ]
        return self.named(found[0]) if len(found) == 1 else None

    # For those methods

    @cached_property
    def folders(self) -> dict[str, list[int]]:
        """The files of this language and its kin, by their folder."""
        found, suffixes = defaultdict(list), self.suffixes
        for file, path in enumerate(self.snapshot.paths):
            if path.endswith(suffixes):
                found[dirname(path)].append(file)
        return dict(found)

    def manifests(self) -> dict[str, str]:
        """The text of each file that the language's `manifest_names` matches, by path."""
        is_ours, texts = re.compile(self.language.manifest_names).fullmatch, self.snapshot.manifests
        return {path: texts[path] for path in sorted(texts) if is_ours(basename(path))}

    def namesakes(self, name: str) -> list[int]:
        nodes = self.snapshot.named.get(name, ())
        return list(self.ours(nodes)) if name and len(nodes) <= _MOST_NAMESAKES else []

    def top_level(self, name: str) -> list[int]:
        return [node for node in self.namesakes(name) if self.snapshot.names[node] == name]

    def defining(self, files: Sequence[int], name: str) -> Iterator[int]:
        """Those of the files with such a node. No file is opened for it."""
        snapshot, wanted = self.snapshot, set(files)
        for node in snapshot.named.get(name.rpartition(".")[2], ()) if wanted and name else ():
            if snapshot.names[node] == name and (file := int(snapshot.file_of[node])) in wanted:
                yield file

    def named(self, node: int, is_instance: bool = False) -> Named:
        return Named(int(self.snapshot.file_of[node]), self.snapshot.names[node], is_instance)

    def node_of(self, value: Value) -> int | None:
        return self.snapshot.lookup(value.file, value.name) if isinstance(value, Named) else None

    def module(self, file: int) -> int:
        return int(self.snapshot.modules[file])

    # Chains

    def resolve(self, node: int, chain: str, depth: int = 0) -> Value:
        """What a chain means where `node` has it."""
        steps = _STEP.findall(chain)
        if depth > _DEEPEST or not steps or steps[0] == "?":
            return None
        return self.follow(self.first(node, steps[0], depth), steps[1:], depth)

    def follow(self, value: Value, steps: Iterable[str], depth: int) -> Value:
        for step in steps:
            if value is None or value == OUTSIDE:
                break
            if isinstance(value, Files):
                value = None if step == "()" else self.exported(value, step, depth)
            elif step == "()":
                value = self.result(value, depth)
            else:
                value = self.member(value, step, depth)
        return value

    def first(self, node: int, name: str, depth: int) -> Value:
        snapshot = self.snapshot
        file, is_module = int(snapshot.file_of[node]), int(snapshot.kinds[node]) == Kind.MODULE
        bound = None if is_module else snapshot.scope(node).bindings.get(name)
        if bound == "@self" or name in self.RECEIVERS:
            return self.receiver(node)
        if name in self.PARENTS:
            owner = self.node_of(self.receiver(node))
            bases = [] if owner is None else self.bases(owner)
            return self.named(bases[0], True) if bases else OUTSIDE
        if bound is not None:
            return self.bound(node, name, bound, depth)
        owner_name = snapshot.names[node] if self.SEES_MEMBERS else ""
        receiver = self.receiver(node) if owner_name else None
        if receiver and (found := self.member(receiver, name, depth)):
            return found
        while owner_name := owner_name.rpartition(".")[0]:
            if found := self.member(Named(file, owner_name, True), name, depth):
                return found
        if (file, name, depth) not in self._globals:
            self._globals[file, name, depth] = (
                self.of_file(file, name, depth)
                or self._beside(file, name)
                or self.by_name(file, name)
            )
        return self._globals[file, name, depth]

    def _beside(self, file: int, name: str) -> Value:
        return next((Named(it, name) for it in self.defining(self.neighbours(file), name)), None)

    def of_file(self, file: int, name: str, depth: int) -> Value:
        """What a file defines or imports under a name."""
        snapshot, module = self.snapshot, self.module(file)
        if depth > _DEEPEST:
            return None
        if snapshot.lookup(file, name) is not None:
            return Named(file, name)
        scope = snapshot.scope(module)
        if name in scope.bindings:  # Without a known value, it may be an object with members.
            value = scope.bindings[name]
            return (value and self.bound(module, name, value, depth)) or Named(file, name)
        for star in scope.stars:
            files = self.imported(file, star)
            for found in self.defining(files.numbers, name) if files else ():
                return Named(found, name)
        return None

    def bound(self, node: int, name: str, value: str, depth: int) -> Value:
        if not value.startswith("@"):
            is_circular = value.partition(".")[0].removesuffix("()") == name
            return None if is_circular else self.resolve(node, value, depth + 1)
        file = int(self.snapshot.file_of[node])
        module, _, member = value[1:].rpartition(":")
        files = self.imported(file, module)
        if files is None:
            return self.by_name(file, member)
        return self.follow(files, [member] if member else [], depth + 1)

    def receiver(self, node: int) -> Named | None:
        """The instance that a class's or a method's own code is about."""
        snapshot = self.snapshot
        if int(snapshot.kinds[node]) == Kind.CLASS:
            return self.named(node, True)
        if (owner := self.owner(node)) is not None:
            return self.named(owner, True)
        name = snapshot.names[node].rpartition(".")[0]
        return Named(int(snapshot.file_of[node]), name, True) if name else None

    def result(self, called: Named, depth: int) -> Value:
        node = self.node_of(called)
        if node is None or called.is_instance:
            return None
        returns = self.snapshot.scope(node).returns
        if int(self.snapshot.kinds[node]) == Kind.FUNCTION and returns:
            if returns.removesuffix("()") in self.RECEIVERS:
                return self.receiver(node)
            return self.resolve(node, returns, depth + 1)
        return called._replace(is_instance=True)  # A function may be a constructor.

    def member(self, owner: Named, name: str, depth: int) -> Value:
        """Its own, or an ancestor's."""
        snapshot, node = self.snapshot, self.node_of(owner)
        for ancestor in [None] if node is None else self.lineage(node):
            holder = owner if ancestor is None else self.named(ancestor)
            if found := self.own_member(holder, name):
                return found
            if ancestor is not None and int(snapshot.kinds[ancestor]) == Kind.CLASS:
                bindings = snapshot.scope(ancestor).bindings
                if name in bindings:
                    value = bindings[name] and self.bound(ancestor, name, bindings[name], depth)
                    return value or Named(holder.file, f"{holder.name}.{name}")
        return None

    def own_member(self, owner: Named, name: str) -> Named | None:
        snapshot, wanted = self.snapshot, f"{owner.name}.{name}"
        if snapshot.lookup(owner.file, wanted) is not None:
            return Named(owner.file, wanted)
        for node in snapshot.named.get(name, ()):
            if snapshot.names[node] == wanted and self.may_hold_members(
                owner, int(snapshot.file_of[node])
            ):
                return self.named(node)
        return None

    # What `Linker` asks

    def targets(self, node: int, callee: str) -> list[int] | None:
        value = self.resolve(node, callee)
        if value == OUTSIDE:
            return []
        found = self.node_of(value)
        if found is None or not isinstance(value, Named):
            return None
        if value.is_instance:  # `this(…)` and `super(…)` enter a constructor.
            return self._entered(found)[1:] if callee in (*self.RECEIVERS, *self.PARENTS) else []
        return self._entered(found)

    def reads(self, node: int) -> list[int]:
        known = self.snapshot.named
        chains = (it for it in self.snapshot.scope(node).reads if it.rpartition(".")[2] in known)
        values = (self.resolve(node, chain) for chain in chains)
        nodes = (self.node_of(it) for it in values if isinstance(it, Named) and not it.is_instance)
        return [read for read in nodes if read is not None]

    def bases(self, node: int) -> list[int]:
        """Looked up from outside the class, since its own members depend on them."""
        if node not in self._bases:
            snapshot, found = self.snapshot, []
            self._bases[node] = []  # A base may be spelled through the class itself.
            file = int(snapshot.file_of[node])
            for base in snapshot.scope(node).bases:
                first, *rest = base.split(".")
                value = self._enclosing(node, first) or self.first(
                    self.module(file), first, _DEEPEST - 3
                )
                for step in rest:
                    if isinstance(value, Named):
                        value = self.own_member(value, step)
                    else:
                        value = self.follow(value, [step], _DEEPEST - 3)
                found.append(self.node_of(value))
            self._bases[node] = [base for base in found if base is not None and base != node]
        return self._bases[node]

    def _enclosing(self, node: int, name: str) -> Named | None:
        file, outer = int(self.snapshot.file_of[node]), self.snapshot.names[node]
        while outer := outer.rpartition(".")[0]:
            if self.snapshot.lookup(file, f"{outer}.{name}") is not None:
                return Named(file, f"{outer}.{name}")
        return None

    def owner(self, node: int) -> int | None:
        snapshot = self.snapshot
        name, file = snapshot.names[node].rpartition(".")[0], int(snapshot.file_of[node])
        if not name:
            return None
        if (found := snapshot.lookup(file, name)) is not None:
            return found
        others = (
            it for it in self.namesakes(name.rpartition(".")[2]) if snapshot.names[it] == name
        )
        return next((it for it in others if self.may_hold_members(self.named(it), file)), None)

    def method(self, owner: int, name: str) -> int | None:
        return self._method_among(self.lineage(owner), name)

    def _method_among(self, owners: Iterable[int], name: str) -> int | None:
        found = (self.own_member(self.named(owner), name) for owner in owners)
        return self.node_of(next(filter(None, found), None))

    def variables(self, name: str) -> dict[Variable, list[tuple[int, ...]]]:
        snapshot, fields = self.snapshot, {f"{receiver}.{name}" for receiver in self.RECEIVERS}
        found: dict[Variable, list[tuple[int, ...]]] = {}
        for node in self.sweep(self.ours(snapshot.spelling(name))):
            for chain, lines in snapshot.access(node).assigns.items():
                if chain == name and int(snapshot.kinds[node]) != Kind.FUNCTION:
                    found.setdefault(Variable(node, name), []).extend(map(tuple, lines))
                elif chain in fields and snapshot.is_method(node):
                    owner = int(snapshot.parents[node])
                    found.setdefault(Variable(owner, name), []).extend(map(tuple, lines))
        return found

    def uses(self, variable: Variable) -> Uses:
        snapshot, found = self.snapshot, Uses([], [], [])
        for node in self.sweep(self.ours(snapshot.spelling(variable.name))):
            scope = snapshot.scope(node)
            read = {self._is_use(node, chain, variable) for chain in (*scope.reads, *scope.calls)}
            assigned = [self._is_use(node, it, variable) for it in snapshot.access(node).assigns]
            if node != variable.owner and any(assigned):
                found.writers.append(node)
            elif node != variable.owner and (True in read or None in read):
                (found.readers if True in read else found.possible_readers).append(node)
        return found

    def _is_use(self, node: int, chain: str, variable: Variable) -> bool | None:
        """None if the name is read from something of unknown type."""
        snapshot, steps, name = self.snapshot, _STEP.findall(chain), variable.name
        if name not in steps:
            return False
        before, file = steps[: steps.index(name)], int(snapshot.file_of[variable.owner])
        in_class = snapshot.kinds[variable.owner] == Kind.CLASS
        if before:
            value = None if before[0] == "?" else self.first(node, before[0], 0)
            holder = self.follow(value, before[1:], 0)
        elif int(snapshot.kinds[node]) == Kind.FUNCTION and name in snapshot.scope(node).bindings:
            return False
        elif in_class:
            holder = self.receiver(node) if self.SEES_MEMBERS else OUTSIDE
        else:
            return file in self._seen_from(int(snapshot.file_of[node]), name)
        if isinstance(holder, Files):
            return not in_class and file in holder.numbers
        if (held := self.node_of(holder)) is None:
            return None if in_class and before else False
        return variable.owner in self.lineage(held)

    def _seen_from(self, file: int, name: str) -> Iterator[int]:
        """The files whose variable a bare name may be."""
        scope = self.snapshot.scope(self.module(file))
        value = scope.bindings.get(name)
        if value is not None and not value.startswith("@"):
            yield file
            return
        yield from self.neighbours(file)
        for module in [value[1:].rpartition(":")[0]] if value else scope.stars:
            yield from (self.imported(file, module) or OUTSIDE).numbers

    def snippet(self, code: str) -> Snippet:
        """Read with no parser: loading one would take longer than the rest of a query."""
        made = {
            it["typed"] or it["name"]: (it["type"] or it["maker"]).replace("::", ".") + "()"
            for it in _MADE.finditer(code)
        }

        def meanings(chain: str) -> list[Meaning]:
            first, dot, rest = chain.partition(".")
            steps = _STEP.findall(made.get(first, first) + dot + rest)
            # What leads a chain may be a package's name, or the user's own variable.
            start = next((at for at, it in enumerate(steps) if self.top_level(it)), None)
            if start is None or (start and steps[start] == steps[start].lower() and "()" in steps):
                return []
            starts = self.top_level(steps[start])
            found = []
            for node in starts if len(starts) <= _MOST_MEANINGS else ():
                value = self.follow(self.named(node), steps[start + 1 :], 0)
                if isinstance(value, Named) and (meant := self.node_of(value)) is not None:
                    found.append(Meaning(meant, value.is_instance, self._entered(meant)))
            return found

        calls = (it.replace("::", ".").replace("->", ".") for it in _CALLED.findall(code))
        return Snippet([f"{call}()" for call in calls], meanings)
