"""Tells values apart without running any of their code, or keeping an object alive.

`isinstance`, `==`, `bool` and even the hash of a class can run the project's code.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from types import FrameType, GetSetDescriptorType, MemberDescriptorType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .detail import Call

Key = tuple[int, Any]  # The id of a type; and a string or number itself, or else the object's id.

TEXT, NOTHING = id(str), (id(type(None)), None)
_BYTES = id(bytes)
_NUMBERS = frozenset(map(id, (int, float)))
_PLAIN = _NUMBERS | {id(bool), id(type(None))}
_SEQUENCES = frozenset(map(id, (tuple, list)))
_SIZED = _SEQUENCES | {id(dict), id(set)}
_LONGEST_TEXT, _LONGEST_HELD = 50_000, 200
_MOST_CHARACTERS = 8_000_000
_PARTS = 4
_DEEPEST, _WIDEST, _MOST_COMPARED = 6, 200, 5000


class Keys:
    def __init__(self) -> None:
        self.type_names: dict[int, str] = {}
        self._characters = 0

    def describe(self, call: Call, frame: FrameType, value: Any) -> None:
        """As the call returns."""
        kind, code = type(value), frame.f_code
        if id(kind) not in self.type_names:
            self.type_names[id(kind)] = name_of(kind)
        call.tally.types.add(id(kind))
        call.value = self._kept(value)
        variables = frame.f_locals
        if id(kind) in _SEQUENCES:
            call.parts = tuple(map(self._kept, value[:_PARTS]))
        elif code.co_name == "__init__" and code.co_argcount:
            call.parts = (key_of(variables.get(code.co_varnames[0])),)
        if code.co_name != "<module>" and code.co_varnames:
            parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
            for name, held in list(variables.items()):
                if held is value and name in parameters:
                    call.is_echo = True
                if id(type(held)) in _NUMBERS or (type(held) is str and len(held) < _LONGEST_HELD):
                    (call.given if name in parameters else call.held).append(held)

    def _kept(self, value: Any) -> Key:
        key = key_of(value)
        if key[0] == TEXT:
            self._characters += len(key[1])
            if self._characters > _MOST_CHARACTERS and len(key[1]) > _LONGEST_HELD:
                return 0, hash(key[1])
        return key


def key_of(value: Any) -> Key:
    kind = type(value)
    if id(kind) in _PLAIN:
        return id(kind), value
    if issubclass(kind, str):
        return TEXT, str.__getitem__(value, slice(_LONGEST_TEXT))
    if id(kind) == _BYTES:
        return TEXT, value[:_LONGEST_TEXT].decode("latin-1")
    if id(kind) in _SIZED:  # Whoever adds to it makes it anew. These ids are soon used again, too.
        return id(kind), (id(value), len(value))
    return id(kind), id(value)


def is_common(key: Key) -> bool:
    """Whether unrelated code is likely to have an equal value."""
    if key[0] == TEXT:
        return len(key[1]) < 2
    return key[0] in _PLAIN and (key[1] is None or -2 < key[1] < 3)


def is_object(key: Key) -> bool:
    return key[0] != TEXT and key[0] not in _PLAIN


def name_of(kind: type) -> str:
    return str(type.__dict__["__name__"].__get__(kind))


def attributes(value: Any) -> dict[str, Any]:
    """In its `__dict__` and its slots, read by Python's own descriptors."""
    found: dict[str, Any] = {}
    for kind in type.__dict__["__mro__"].__get__(type(value)):
        members = type.__dict__["__dict__"].__get__(kind)
        for name, member in members.items() if "__module__" in members else ():
            with suppress(AttributeError, TypeError):
                if type(member) is MemberDescriptorType:
                    found[name] = member.__get__(value)
                elif name == "__dict__" and type(member) is GetSetDescriptorType:
                    found.update(dict.items(member.__get__(value)))
    return found


def differences(one: Any, other: Any) -> Iterator[tuple[Any, Any]]:
    """The pairs that differ inside two values, the innermost first."""
    return _differences(one, other, 0, iter(range(_MOST_COMPARED)))


def _differences(
    one: Any, other: Any, depth: int, left: Iterator[int]
) -> Iterator[tuple[Any, Any]]:
    if next(left, None) is None or key_of(one) == key_of(other):
        return
    ours, theirs = _members(one), _members(other)
    is_alike = ours is not None and theirs is not None and type(one) is type(other)
    if ours is not None and theirs is not None and depth < _DEEPEST:
        for name, member in ours.items():
            for pair in _differences(member, theirs.get(name, ...), depth + 1, left):
                is_alike = False
                yield pair
        is_alike &= len(ours) == len(theirs)
    if depth and not is_alike:
        yield one, other


def _members(value: Any) -> dict[Any, Any] | None:
    kind = type(value)
    for base in (list, tuple):
        if issubclass(kind, base):
            return dict(enumerate(islice(base.__iter__(value), _WIDEST)))
    if issubclass(kind, dict):
        return {key_of(name): member for name, member in islice(dict.items(value), _WIDEST)}
    own = {} if issubclass(kind, str) else attributes(value)
    # Other private ones are mostly caches, which differ between equal objects too.
    return {
        name: member
        for name, member in own.items()
        if type(name) is str and (name[:1] != "_" or id(type(member)) in _SEQUENCES)
    } or None
