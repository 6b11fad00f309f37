"""The variables and attributes that each node assigns and loads."""

import builtins
import keyword
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from tree_sitter import Node

from grepo_indexer.languages.parsed import Access, Kind
from grepo_indexer.languages.python.parsing.chains import chain
from grepo_indexer.languages.python.parsing.scopes import Names
from grepo_indexer.languages.python.parsing.syntax import Syntax

_GROUPS = {"pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern"}
_GROUPS |= {"as_pattern_target", "tuple", "list", "list_splat", "parenthesized_expression"}
_EQUALS = re.compile(rb" ?=[^=]")
# After `f().a`: the `.b` of `f().a.b`, unless that is called or assigned.
_LOADED_STEPS = re.compile(rb"(?:\.\w+)*+(?!\(| ?=[^=])")
_BUILT_IN = frozenset([*dir(builtins), *keyword.kwlist])


@dataclass(slots=True)
class _Found:
    """An `Access` while it is being gathered."""

    is_function: bool
    hidden: set[str]  # Local names, which hide those of the module.
    assigns: dict[str, list[list[int]]] = field(default_factory=dict)
    # How often each is only spelled like a load, as the `a` of `a, b = c` is.
    unread: dict[str, int] = field(default_factory=dict)
    after_calls: list[str] = field(default_factory=list)

    def add_unread(self, name: str) -> None:
        self.unread[name] = self.unread.get(name, 0) + 1


def gather_accesses(syntax: Syntax, names: list[Names], spellings: list[list[str]]) -> list[Access]:
    """`spellings` has what `spelled` finds in each node's own code."""
    found = [
        _Found(definition.kind is Kind.FUNCTION, {*known.parameters, *known.inner})
        for definition, known in zip(syntax.definitions, names, strict=True)
    ]
    declared = _read_targets(syntax, found)
    for owner, node in syntax.owned("after_call"):
        if steps := _LOADED_STEPS.match(syntax.source, node.end_byte):
            found[owner].after_calls.append(chain(syntax, node) + steps[0].decode())

    in_module = declared | names[0].bindings.keys()
    accesses = []
    for position, (definition, one) in enumerate(zip(syntax.definitions, found, strict=True)):
        loads, firsts = _loads(spellings[position], one, definition.name.rpartition(".")[2])
        bindings = names[position].bindings
        # A method's decorators and defaults see the names of its class.
        in_class = found[definition.parent].assigns
        loads += [
            name
            for name in firsts
            if name in in_module
            or name in one.assigns
            or ":" in bindings.get(name, "")  # Imported here.
            or ((names[0].stars or name in in_class) and name not in _BUILT_IN)
        ]
        accesses.append(Access(one.assigns, loads))
    return accesses


def _read_targets(syntax: Syntax, found: list[_Found]) -> set[str]:
    """Returns the names that any function declares `global`."""
    declared = defaultdict(set)
    for owner, node in syntax.owned("global"):
        declared[owner].add(syntax.text(node))
        found[owner].add_unread(syntax.text(node))

    def assign(owner: int, name: str, end: int, statement: Node, is_read: bool = False) -> None:
        one = found[owner]
        if one.is_function and "." not in name and name not in declared.get(owner, ()):
            one.hidden.add(name)
        elif name and name[0] != "?":
            lines = [statement.start_point.row + 1, statement.end_point.row + 1]
            one.assigns.setdefault(name, []).append(lines)
            if not is_read and not _EQUALS.match(syntax.source, end):
                one.add_unread(name)

    def assign_each(owner: int, target: Node, statement: Node, is_read: bool = False) -> None:
        for leaf in _leaves(target):
            assign(owner, chain(syntax, leaf), leaf.end_byte, statement, is_read)

    for owner, node, left, (_, end), plain in syntax.assignments:
        if plain:
            assign(owner, plain, end, node)
        else:
            assign_each(owner, left, node)
    for owner, node in syntax.owned("updated"):
        assign_each(owner, node, node, is_read=True)
    for owner, node in syntax.owned("bound"):
        assign_each(owner, node, node)
    for owner, node in syntax.owned("passing"):
        if node.type == "lambda_parameters":
            listed = (syntax.text(parameter) for parameter in node.named_children)
            found[owner].hidden.update(text.partition("=")[0].strip("* ") for text in listed)
        else:
            found[owner].hidden.update(map(syntax.text, _leaves(node)))
    return set().union(*declared.values())


def _leaves(target: Node) -> list[Node]:
    """The names and attributes of a target such as `a, (self.b, *c), d[0]`."""
    leaves = []
    waiting = [target]
    for node in waiting:
        kind = node.type
        if kind in ("identifier", "attribute"):
            leaves.append(node)
        elif kind in _GROUPS:
            waiting += node.named_children
    return leaves


def _loads(spellings: list[str], found: _Found, own_name: str) -> tuple[list[str], list[str]]:
    """The dotted chains that a node loads, and the first names of its chains that are not local."""
    dotted = dict.fromkeys(found.after_calls)
    firsts: dict[str, None] = {}
    unread, hidden = found.unread, found.hidden
    # Counting is slow, and only tells a load from what is spelled like one. `def size(` is.
    counts = Counter(spellings) if unread else {}
    for spelling in dict.fromkeys(spellings):
        if "." in spelling:
            if not (first := spelling.partition(".")[0]):
                continue
            if spelling[-1] not in "(=\"'" and (
                spelling not in unread or counts[spelling] > unread[spelling]
            ):
                dotted[spelling] = None
        elif spelling in hidden or spelling[-1] in "=\"'":
            continue
        elif (first := spelling.removesuffix("(")) == own_name:
            if spellings.count(spelling) <= unread.get(spelling, 0) + 1:
                continue
        elif spelling in unread and counts[spelling] <= unread[spelling]:
            continue
        if first not in hidden:
            firsts[first] = None
    return list(dotted), list(firsts)
