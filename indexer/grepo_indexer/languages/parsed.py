"""What parsing keeps of one blob in one language. Nothing here depends on the blob's path."""

import json
import re
import string
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints, Records
from grepo_indexer.languages.language import Language

_FROM_TEST_ON = re.compile(r"test\w*")
_WORD_LETTERS = string.ascii_letters + string.digits + "_"
_LONGEST_NAME = 255
# Starts a module's binding of the name by which other languages call a function or class: `~read`.
# Where the class is known, a method's is `~Reader.read`, and a constructor's `~Reader()`.
OFFERED = "~"


class Kind(IntEnum):
    MODULE = 0  # A file; its own text is the code outside any definition.
    CLASS = 1
    FUNCTION = 2


class Field(IntFlag):
    """Where a term stands in a node. The first eight also mark the words of the running text."""

    DOCSTRING = 1
    COMMENT = 2
    STRING = 4
    CODE = 8
    RAISE = 16
    CONDITION = 32
    CALL = 64
    SIGNATURE = 128
    NAME = 256
    OWNER = 512  # In the name of an enclosing class.
    RETURN = 1024
    ASSIGNED = 2048
    DECORATOR = 4096


class Trait(IntFlag):
    PROPERTY = 1
    DECORATED = 2
    STUB = 4  # The body only passes, or raises.
    FORWARDS = 8  # Takes **kwargs.


class Mark(IntFlag):
    """What a path does not tell, as of Rust's inline tests. They share a byte with the traits."""

    GENERATED = 32  # Its file says so.
    TEST_CODE = 64  # It has the role of a test, whatever its file's.
    TEST = 128  # Besides, a runner takes it for a test, whatever its name.


NODE = np.dtype(
    [
        ("kind", "u1"),
        ("traits", "u1"),
        ("parent", "<i4"),  # The position of its class, which need not enclose it, or else 0.
        ("postings", "<i4"),  # How many of the file's postings, and words, are this node's.
        ("words", "<i4"),
        ("lines", "<i4"),
        ("statements", "<i4"),  # Assignments, conditions, returns and raises.
        ("branches", "<i4"),
        ("calls", "<i4"),
    ]
)
POSTING = np.dtype([("term", "<u4"), ("fields", "<u2"), ("count", "u1"), ("in_code", "u1")])


class Scope(NamedTuple):
    """A node's place in its file, and the names that it binds and uses.

    Expressions are chains of names, with `()` for a call: `self.parse()`, `Reader().size`.
    `?` stands for a receiver that is no chain, as in `items[0].save()`. An import is
    `@module:name`, the receiver of a method `@self` or `@class`, and an unknown value "".
    For `self.size = …` in the file's node 6, the class binds `size` to `@6`, and that method
    binds `.size` to the value.
    """

    spans: list[list[int]]  # First and last line of each definition of this name.
    parameters: list[str]
    bases: list[str]
    returns: str
    bindings: dict[str, str]
    stars: list[str]  # The modules of `from module import *`.
    calls: list[str]
    reads: list[str]


class Access(NamedTuple):
    """The variables and attributes that a node touches, as chains. A function's own are left out.

    A bare name that a function assigns is one that it declares `global`.
    """

    assigns: dict[str, list[list[int]]]  # The first and last line of each assignment.
    # Bare names that are not local, also where they start a chain; and dotted chains, but for
    # those that are called, which `Scope.calls` has.
    loads: list[str]


ParseKey = tuple[str, Language]
"""A blob, and the language that it is read in."""


@dataclass(frozen=True)
class ParsedFile:
    """One row of the `parsed` table. Node 0 is the module; the rest follow in source order.

    A member whose class is in another file has only its qualified name to say so.
    """

    clean: bool  # False if there was a syntax error.
    name_lines: str
    node_bytes: bytes | memoryview  # A view of a segment's, which is mapped.
    posting_bytes: bytes | memoryview
    word_bytes: bytes | memoryview
    word_field_bytes: bytes | memoryview
    scope_json: str  # A line of scopes, then one of accesses, which a ranking never decodes.

    @cached_property
    def names(self) -> list[str]:
        """Qualified names, such as `Reader.read`. The module's is empty."""
        return self.name_lines.split("\n")

    @cached_property
    def own_names(self) -> list[str]:
        """The last part of each name."""
        return [name.rpartition(".")[2] for name in self.names]

    @property
    def nodes(self) -> Records:
        return np.frombuffer(self.node_bytes, NODE)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def scopes(self) -> list[Scope]:
        return self._decode_scopes()

    @cached_property
    def module_scope(self) -> Scope:
        """The first of `scopes`, for following imports through files without decoding the rest."""
        return Scope(*json.JSONDecoder().raw_decode(self.scope_json, 1)[0])

    @cached_property
    def accesses(self) -> list[Access]:
        return self._decode_accesses()

    @cached_property
    def chain_texts(self) -> list[str]:
        """All that each node binds and uses, as one text to search.

        A search goes through many files, so it keeps only this of what it has to decode.
        """
        texts = []
        scopes = self.scopes if self.is_decoded else self._decode_scopes()
        for scope, access in zip(scopes, self._decode_accesses(), strict=True):
            used = (scope.bases, scope.bindings.values(), scope.calls, scope.reads, *access)
            texts.append(" ".join(chain([scope.returns], *used)))
        return texts

    @cached_property
    def words_with_test(self) -> tuple[str, ...]:
        """Of all that it binds and uses. Every source file is asked, so nothing is decoded."""
        text, words = self.scope_json, set()
        for rest in _FROM_TEST_ON.finditer(text):
            before = text[max(rest.start() - _LONGEST_NAME, 0) : rest.start()]
            words.add(before[len(before.rstrip(_WORD_LETTERS)) :] + rest[0])
        return tuple(words)

    @property
    def is_decoded(self) -> bool:
        return "scopes" in self.__dict__

    def shrink(self) -> None:
        """Decoded scopes take far more room than their text. They are decoded anew on demand."""
        for name in ("scopes", "module_scope", "accesses", "positions"):
            vars(self).pop(name, None)

    def _decode_scopes(self) -> list[Scope]:
        return [Scope(*scope) for scope in json.loads(self.scope_json.partition("\n")[0])]

    def _decode_accesses(self) -> list[Access]:
        return [Access(*access) for access in json.loads(self.scope_json.partition("\n")[2])]

    def owners(self) -> Ints:
        """The innermost node of each line, by its 1-based number."""
        owners = np.zeros(self.scopes[0].spans[0][1] + 1, np.int32)
        for position, scope in enumerate(self.scopes):
            for first, last in scope.spans:
                owners[first : last + 1] = position
        return owners
