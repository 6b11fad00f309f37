"""Java's own rules: a scope's names, those that it inherits, and then imports and the package.

A step of a chain is a variable or a class, as `reader`, or a method or an instance, as `read()`.
"""

from collections.abc import Iterable, Iterator

from grepo_indexer.languages.code import Code
from grepo_indexer.languages.common.linking import OUTSIDE, Named, ScopedLinker, Value
from grepo_indexer.languages.java.bindings import HELD, SUPERCLASS
from grepo_indexer.languages.java.classes import Classes
from grepo_indexer.languages.language import Language
from grepo_indexer.languages.linker import Variable
from grepo_indexer.languages.parsed import Kind

_DEEPEST = 8  # Bindings that lead to others.
# What these take out of a library's container may be ours.
_TAKING = """
    get() getValue() getKey() getFirst() getLast() getOrDefault() computeIfAbsent() first() last()
    next() previous() nextElement() peek() poll() pop() take() remove() removeFirst() removeLast()
    peekFirst() peekLast() pollFirst() pollLast() orElse() orElseGet() orElseThrow()
"""
_TAKES = frozenset(_TAKING.split())


class JavaLinker(ScopedLinker):
    def __init__(self, snapshot: Code, language: Language) -> None:
        super().__init__(snapshot, language)
        self.classes = Classes(snapshot)
        self._holders: dict[tuple[int, str], int | None] = {}

    def forget(self) -> None:
        super().forget()
        self.classes, self._holders = Classes(self.snapshot), {}

    def bases(self, node: int) -> list[int]:
        return self.classes.bases(node)

    def lineage(self, node: int) -> tuple[int, ...]:
        return self.classes.lineage(node)

    def targets(self, node: int, callee: str) -> list[int] | None:
        """One overload that calls another is no edge, as both are the same node."""
        found = self._called(node, callee)
        return found and [target for target in found if target != node]

    def _called(self, node: int, callee: str) -> list[int] | None:
        if callee in ("this", SUPERCLASS):
            owner = self.node_of(self.resolve(node, callee))
            return [] if owner is None else self._entered(owner)[1:]
        before, _, name = callee.rpartition(".")
        step = f"{name}()"
        if not before:
            found = self._visible(node, step)
        elif (value := self.resolve(node, before)) is None:
            return None
        elif (owner := self.node_of(value)) is None:  # `new org.shop.Cart()`
            found = self.classes.qualified(self._file(node), callee)
        elif int(self.snapshot.kinds[owner]) == Kind.FUNCTION:  # A field that holds a lambda.
            found = owner
        else:
            found = self._node_in(self._holder(owner, step), step)
        return [] if found is None else self._entered(found)

    def reads(self, node: int) -> list[int]:
        """Imports are no uses."""
        return [] if int(self.snapshot.kinds[node]) == Kind.MODULE else super().reads(node)

    def overridden(self, node: int) -> int | None:
        is_block = self.snapshot.own_name(node) in self.language.initializers
        return None if is_block else super().overridden(node)

    def overriders(self, method: int) -> list[int]:
        return [it for it in super().overriders(method) if self.overridden(it) is not None]

    def suspects(self, node: int) -> Iterable[int]:
        """`super(…)` enters a constructor without spelling its name."""
        found, snapshot = list(super().suspects(node)), self.snapshot
        if not self.language.is_initializer(snapshot.names[node]):
            return found
        classes = (it for it in found if int(snapshot.kinds[it]) == Kind.CLASS)
        return sorted({*found, *(it for one in classes for it in self._entered(one))})

    # Chains

    def resolve(self, node: int, chain: str, depth: int = 0) -> Value:
        if depth > _DEEPEST or not chain or chain[0] == "?":
            return None
        first, *steps = chain.split(".")
        value = self.first(node, first, depth)
        if value == OUTSIDE and steps and first.islower() and "(" not in first:
            value, steps = self._in_package(node, [first, *steps])
        for step in steps:
            value = self._step(value, step, depth)
        return value

    def _in_package(self, node: int, steps: list[str]) -> tuple[Value, list[str]]:
        """The class that `org.shop.Cart.empty()` starts with, and the steps that are left."""
        at = next((at for at, step in enumerate(steps) if step[:1].isupper()), 0)
        dotted = ".".join(steps[: at + 1])
        found = self.classes.qualified(self._file(node), dotted.removesuffix("()")) if at else None
        value = OUTSIDE if found is None else self.named(found, dotted.endswith("()"))
        return value, steps[at + 1 :]

    def follow(self, value: Value, steps: Iterable[str], depth: int) -> Value:
        """For an issue, which writes `Reader.read` for the method, even beside such a field."""
        chain = "".join(step if step == "()" else f".{step}" for step in steps)
        made, *rest = chain.split(".")
        if made and isinstance(value, Named):
            value = value._replace(is_instance=True)
        for position, step in enumerate(rest, 1):
            if position == len(rest) and (owner := self.node_of(value)) is not None:
                method = self._node_in(self._holder(owner, f"{step}()"), f"{step}()")
                if method is not None:
                    return self.named(method)
            value = self._step(value, step, depth)
        return value

    def first(self, node: int, name: str, depth: int) -> Value:
        snapshot = self.snapshot
        if name == "this":
            return self.receiver(node)
        if name == SUPERCLASS:
            owner = self.node_of(self.receiver(node))
            extends = owner is not None and snapshot.scope(owner).bindings.get(SUPERCLASS)
            base = self.classes.base(owner, extends[:-2]) if owner is not None and extends else None
            return OUTSIDE if base is None else self.named(base, True)
        if self._is_local(node, name):
            return self.resolve(node, snapshot.scope(node).bindings[name], depth + 1)
        if (holder := self._holder_around(node, name)) is not None:
            return self._value_in(holder, name, depth)
        found = self.classes.top_level(self._file(node), name.removesuffix("()"))
        return OUTSIDE if found is None else self.named(found, name.endswith("()"))

    def _step(self, value: Value, step: str, depth: int) -> Value:
        if value is None or (owner := self.node_of(value)) is None:
            return OUTSIDE if value == OUTSIDE and step not in _TAKES else None
        if step in ("this", SUPERCLASS):  # `Outer.this`, `Shape.super`
            return self.named(owner, True)
        if (holder := self._holder(owner, step)) is not None:
            return self._value_in(holder, step, depth)
        return OUTSIDE if step == "class" else None

    def _value_in(self, holder: int, step: str, depth: int) -> Value:
        snapshot, node = self.snapshot, self._node_in(holder, step)
        if node is None:
            return self.resolve(holder, snapshot.scope(holder).bindings[step], depth + 1)
        if int(snapshot.kinds[node]) == Kind.FUNCTION and step.endswith("()"):
            return self.resolve(node, snapshot.scope(node).returns, depth + 1)
        return self.named(node, step.endswith("()"))

    # Members

    def _visible(self, node: int, step: str) -> int | None:
        """The method or the class that a bare name means."""
        if self._is_local(node, step):
            return None
        if (holder := self._holder_around(node, step)) is not None:
            return self._node_in(holder, step)
        return self.classes.top_level(self._file(node), step.removesuffix("()"))

    def _is_local(self, node: int, step: str) -> bool:
        snapshot = self.snapshot
        return int(snapshot.kinds[node]) == Kind.FUNCTION and step in snapshot.scope(node).bindings

    def _holder_around(self, node: int, step: str) -> int | None:
        """The class whose member a bare name is."""
        found = (self._holder(owner, step) for owner in self._owners(node, step))
        return next((holder for holder in found if holder is not None), None)

    def _owners(self, node: int, step: str) -> Iterator[int]:
        yield from self.classes.enclosing(node)
        yield from self.classes.imported_from(self._file(node), step.removesuffix("()"))

    def _holder(self, owner: int, step: str) -> int | None:
        """The class itself, or the ancestor, that declares a member."""
        if (owner, step) not in self._holders:
            scope = self.snapshot.scope
            holders = (
                it
                for it in self.lineage(owner)
                if step in scope(it).bindings or self._node_in(it, step) is not None
            )
            is_class = int(self.snapshot.kinds[owner]) == Kind.CLASS
            self._holders[owner, step] = next(holders, None) if is_class else None
        return self._holders[owner, step]

    def _node_in(self, holder: int | None, step: str) -> int | None:
        """A constructor is no member, and a field is no method of its name."""
        snapshot, name = self.snapshot, step.removesuffix("()")
        if holder is None or name == snapshot.own_name(holder):
            return None
        node = snapshot.lookup(self._file(holder), f"{snapshot.names[holder]}.{name}")
        if node is None or name != step:
            return node
        field = snapshot.scope(holder).bindings.get(name)
        is_class = field is None and int(snapshot.kinds[node]) == Kind.CLASS
        return node if is_class or field == HELD else None

    def _file(self, node: int) -> int:
        return int(self.snapshot.file_of[node])

    def _is_use(self, node: int, chain: str, variable: Variable) -> bool | None:
        steps, name = chain.split("."), variable.name
        if chain in self.snapshot.scope(node).calls:
            steps[-1] += "()"
        if name not in steps:
            return False
        before = ".".join(steps[: steps.index(name)])
        if not before:
            is_field = not self._is_local(node, name)
            return is_field and self._holder_around(node, name) == variable.owner
        if (value := self.resolve(node, before)) is None:
            return None
        owner = self.node_of(value)
        return owner is not None and self._holder(owner, name) == variable.owner
