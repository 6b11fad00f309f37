"""The names that each node binds and uses, as the chains that `Scope` describes."""

import keyword
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from tree_sitter import Node

from grepo_indexer.languages.common.assembling import Definition, Span
from grepo_indexer.languages.parsed import Field, Kind, Scope, Trait
from grepo_indexer.languages.python.parsing.blocks import Header
from grepo_indexer.languages.python.parsing.chains import chain
from grepo_indexer.languages.python.parsing.syntax import Syntax

_BOUND = re.compile(r"(?<![\w.])[^\W\d]\w*+(?![.\[])")
# Optional["Reader"] -> Reader; io.Reader | None -> io.Reader; list[Reader] -> list
_ANNOTATED = re.compile(r"""(?:(?:\w+\.)?(?:Optional|Union|Final|ClassVar)\[|["'\s(])*([\w.]+)""")
_PROPERTY = re.compile(r"^[^\S\n]*+@[\w.]*(?:property|\.setter|\.getter)", re.MULTILINE)
# (self, *args, **kwargs)
_ONLY_NAMES = re.compile(r"\(\**\w++(?:, \**\w++)*+\)", re.ASCII)
_WRAPPERS = ("partial()", "partialmethod()", "staticmethod()", "property()")
_STUB = Trait.STUB.value
_KEYWORDS = frozenset(keyword.kwlist)


@dataclass(slots=True)
class Names:
    """A scope while it is being gathered. Dicts serve as ordered sets."""

    parameters: dict[str, None] = field(default_factory=dict)
    # The receiver, and nested definitions with their parameters.
    inner: list[str] = field(default_factory=list)
    bases: dict[str, None] = field(default_factory=dict)
    returns: str = ""
    bindings: dict[str, str] = field(default_factory=dict)
    stars: list[str] = field(default_factory=list)
    calls: dict[str, None] = field(default_factory=dict)

    def bind(self, name: str, value: str) -> None:
        """The first known value wins: `x = None` and then `x = Reader()` binds a reader."""
        if not self.bindings.get(name):
            self.bindings[name] = value


def _instance_of(syntax: Syntax, annotation: Node | None) -> str:
    found = _ANNOTATED.match(syntax.text(annotation))
    return f"{found[1]}()" if found and found[1] not in ("None", "Any", "Self") else ""


def gather_names(syntax: Syntax, fields: dict[Field, list[Span]]) -> list[Names]:
    """It also sets the definitions' traits, and adds the `fields` that no capture has."""
    names = [Names() for _ in syntax.definitions]
    signatures, decorators = fields[Field.SIGNATURE], fields[Field.DECORATOR] = [], []
    for definition, headers, found in zip(syntax.definitions, syntax.headers, names, strict=True):
        for header in headers:
            body = header.node.child_by_field_name("body")
            _read_header(syntax, header, definition, found)
            # Of several definitions, the last is the real one.
            definition.traits = definition.traits & ~_STUB | _STUB * _is_stub(body)
            signatures.append((header.name[1], body.start_byte if body else header.node.end_byte))
            decorators.append((header.start, header.node.start_byte))
    for owner, node in syntax.owned("import"):
        _read_import(syntax, node, names[owner])
    assigned = fields[Field.ASSIGNED] = syntax.spans("target")
    for owner, node, left, span, plain in syntax.assignments:
        assigned.append(span)
        if plain or left.type in ("identifier", "attribute"):
            _read_assignment(syntax, node, plain or syntax.text(left), owner, names)
        elif left is not node and left.type != "subscript":
            for name in _BOUND.findall(syntax.text(left)):
                names[owner].bind(name, "")
    for owner, node in syntax.owned("target"):
        entered = node.prev_named_sibling if node.type == "as_pattern_target" else None
        value = chain(syntax, entered)  # `with Reader() as reader`
        for name in _BOUND.findall(syntax.text(node)):
            names[owner].bind(name, value if value.endswith("()") else "")
    in_nested = bytearray(len(syntax.source) + 1)
    for node in syntax.nested:
        start, end = node.byte_range
        owner, in_nested[start:end] = syntax.owner_at[start], b"\1" * (end - start)
        itself = (syntax.text(node.child_by_field_name("name")), "")
        for name, value in (itself, *_parameters(syntax, node)):
            names[owner].bind(name.lstrip("*"), value)
            names[owner].inner.append(name.lstrip("*"))
    for owner, node in syntax.owned("return"):
        if not names[owner].returns and node.named_child_count and not in_nested[node.start_byte]:
            names[owner].returns = chain(syntax, node.named_child(0))
    called = fields[Field.CALL] = []
    for node in syntax.ordered("callee"):
        start, end = node.byte_range
        if callee := syntax.plain(start, end):
            called.append((start + callee.rfind(".") + 1, end))
        else:
            callee, last = chain(syntax, node), node.child_by_field_name("attribute") or node
            if last.type == "identifier":
                called.append(last.byte_range)
        if callee:
            names[syntax.owner_at[start]].calls[callee] = None
    return names


def _parameters(syntax: Syntax, definition: Node) -> list[tuple[str, str]]:
    """Each parameter's name, with its stars, and its value."""
    listed = definition.child_by_field_name("parameters")
    if syntax.clean and _ONLY_NAMES.fullmatch(text := syntax.text(listed)):
        return [(name, "") for name in text[1:-1].split(", ")]
    found = []
    for parameter in listed.named_children if listed else ():
        text = syntax.text(parameter)
        name = text.partition(":")[0].partition("=")[0].strip()
        if name.lstrip("*").isidentifier():
            is_typed = name[0] != "*" and ":" in text
            annotation = parameter.child_by_field_name("type") if is_typed else None
            found.append((name, _instance_of(syntax, annotation) if annotation else ""))
    return found


def base_nodes(definition: Node) -> list[Node]:
    """What stands between a class's brackets; of `Base[T]`, just `Base`."""
    listed = definition.child_by_field_name("superclasses")
    return [
        (base.child_by_field_name("value") or base) if base.type == "subscript" else base
        for base in (listed.named_children if listed else ())
    ]


def _read_header(syntax: Syntax, header: Header, definition: Definition, names: Names) -> None:
    node = header.node
    if decorators := syntax.source[header.start : node.start_byte].decode(errors="replace"):
        definition.traits |= (
            Trait.PROPERTY if _PROPERTY.search(decorators) else Trait.DECORATED
        ).value
    if node.type == "class_definition":
        names.bases |= dict.fromkeys(filter(None, (chain(syntax, n) for n in base_nodes(node))))
        return
    if annotation := node.child_by_field_name("return_type"):
        names.returns = _instance_of(syntax, annotation)
    parameters = _parameters(syntax, node)
    in_class = syntax.definitions[definition.parent].kind is Kind.CLASS
    if in_class and parameters and "@staticmethod" not in decorators:
        receiver = parameters.pop(0)[0].lstrip("*")
        names.inner.append(receiver)
        names.bind(
            receiver, "@class" if "@classmethod" in decorators or receiver == "cls" else "@self"
        )
    for name, value in parameters:
        if name.startswith("**"):
            definition.traits |= Trait.FORWARDS.value
        names.parameters[name.lstrip("*")] = None
        names.bind(name.lstrip("*"), value)


def _is_stub(body: Node | None) -> bool:
    return body is None or (body.named_child_count <= 2 and all(map(_is_idle, body.named_children)))


def _is_idle(statement: Node) -> bool:
    if statement.type == "expression_statement":
        return all(child.type in ("string", "ellipsis") for child in statement.named_children)
    return statement.type in ("pass_statement", "raise_statement", "comment")


def _read_import(syntax: Syntax, node: Node, names: Names) -> None:
    module = "".join(syntax.text(node.child_by_field_name("module_name")).split())
    imported = node.children_by_field_name("name")
    if module and not imported:
        names.stars.append(module)
    for item in imported:
        alias = syntax.text(item.child_by_field_name("alias"))
        name = syntax.text(item.child_by_field_name("name") if alias else item)
        if module:
            names.bind(alias or name, f"@{module}:{name}")
        else:  # `import a.b` binds `a`.
            top = name.partition(".")[0]
            names.bind(alias or top, f"@{name if alias else top}:")


def _read_assignment(
    syntax: Syntax, node: Node, target: str, owner: int, names: list[Names]
) -> None:
    receiver, _, attribute = target.partition(".")
    bound = names[owner].bindings.get(receiver)
    if not (bound == "@self" and attribute.isidentifier() if attribute else not bound):
        return
    right = node.child_by_field_name("right")
    annotation = node.child_by_field_name("type")
    value = (_instance_of(syntax, annotation) if annotation else "") or chain(syntax, right)
    if value.endswith(_WRAPPERS):
        arguments = right.child_by_field_name("arguments") if right else None
        if arguments and arguments.named_child_count:
            value = chain(syntax, arguments.named_child(0))
    if not attribute:
        names[owner].bind(target, value)
    elif value and not value.startswith("?"):
        names[owner].bind("." + attribute, value)
        names[syntax.definitions[owner].parent].bind(attribute, f"@{owner}")


def finish_scopes(
    syntax: Syntax, names: list[Names], spellings: Sequence[Iterable[str]]
) -> list[Scope]:
    line_starts = (np.frombuffer(b"\n" + syntax.source, np.uint8) == 10).nonzero()[0].data
    known = {definition.name for definition in syntax.definitions}
    known.update(name for name, value in names[0].bindings.items() if value)
    scopes = []
    for definition, found, own in zip(syntax.definitions, names, spellings, strict=True):
        spans = [
            [bisect_right(line_starts, start), bisect_right(line_starts, max(start, end - 1))]
            for start, end in definition.spans
        ]
        reads = _reads(own, definition, found, known, bool(names[0].stars))
        parameters, bases, calls = list(found.parameters), list(found.bases), list(found.calls)
        scopes.append(
            Scope(
                spans, parameters, bases, found.returns, found.bindings, found.stars, calls, reads
            )
        )
    return scopes


def _reads(
    spellings: Iterable[str], node: Definition, names: Names, known: set[str], stars: bool
) -> list[str]:
    reads = []
    local = names.bindings if node.kind is Kind.FUNCTION else {}
    for read in {read.rstrip("\"'"): None for read in spellings if read[-1] not in "(="}:
        if "." in read:
            if read != ".":
                reads.append("?" + read if read[0] == "." else read)
        elif read in local:
            if ":" in local[read]:  # Imported in this function.
                reads.append(read)
        elif (read in known or (stars and read not in _KEYWORDS)) and read != node.name:
            reads.append(read)
    return reads
