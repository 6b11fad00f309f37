"""The names that each node binds and uses, as the chains that `Scope` describes."""

import keyword
import re
from bisect import bisect_right
from dataclasses import dataclass, field

import numpy as np
from tree_sitter import Node

from grepo_indexer.languages.parsed import Kind, Scope, Trait
from grepo_indexer.languages.python.parsing.chains import chain, spelled
from grepo_indexer.languages.python.parsing.outline import decorated
from grepo_indexer.languages.python.parsing.postings import byte_spans, covered
from grepo_indexer.languages.python.parsing.syntax import Definition, Syntax

_BOUND = re.compile(r"(?<![\w.])[^\W\d]\w*+(?![.\[])")
# Optional["Reader"] -> Reader; io.Reader | None -> io.Reader; list[Reader] -> list
_ANNOTATED = re.compile(r"""(?:(?:\w+\.)?(?:Optional|Union|Final|ClassVar)\[|["'\s(])*([\w.]+)""")
_PROPERTY = re.compile(r"^[^\S\n]*+@[\w.]*(?:property|\.setter|\.getter)", re.MULTILINE)
_KEYWORDS = frozenset(keyword.kwlist)


@dataclass(slots=True)
class Names:
    """A scope while it is being gathered. Dicts serve as ordered sets."""

    traits: set[Trait] = field(default_factory=set)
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


def gather_names(syntax: Syntax) -> list[Names]:
    names = [Names() for _ in syntax.definitions]
    for definition, found in zip(syntax.definitions, names, strict=True):
        for node in definition.syntax:
            in_class = syntax.definitions[definition.parent].kind is Kind.CLASS
            _read_header(syntax, node, found, in_class)
    for owner, node in syntax.owned("import"):
        _read_import(syntax, node, names[owner])
    for owner, node in syntax.owned("assignment"):
        _read_assignment(syntax, node, owner, names)
    for owner, node in syntax.owned("target"):
        entered = node.prev_named_sibling if node.type == "as_pattern_target" else None
        value = chain(syntax, entered)  # `with Reader() as reader`
        for name in _BOUND.findall(syntax.text(node)):
            names[owner].bind(name, value if value.endswith("()") else "")
    for owner, node in zip(syntax.owners_of(syntax.nested).tolist(), syntax.nested, strict=True):
        itself = (syntax.text(node.child_by_field_name("name")), "")
        for name, value in (itself, *_parameters(syntax, node)):
            names[owner].bind(name.lstrip("*"), value)
            names[owner].inner.append(name.lstrip("*"))
    in_nested = covered(len(syntax.source), byte_spans(syntax.nested))
    for owner, node in syntax.owned("return"):
        if not names[owner].returns and node.named_child_count and not in_nested[node.start_byte]:
            names[owner].returns = chain(syntax, node.named_child(0))
    for owner, node in syntax.owned("callee"):
        if callee := chain(syntax, node):
            names[owner].calls[callee] = None
    return names


def _parameters(syntax: Syntax, definition: Node) -> list[tuple[str, str]]:
    """Each parameter's name, with its stars, and its value."""
    listed = definition.child_by_field_name("parameters")
    found = []
    for parameter in listed.named_children if listed else ():
        name = syntax.text(parameter).partition(":")[0].partition("=")[0].strip()
        if name.lstrip("*").isidentifier():
            annotation = None if name[0] == "*" else parameter.child_by_field_name("type")
            found.append((name, _instance_of(syntax, annotation) if annotation else ""))
    return found


def base_nodes(definition: Node) -> list[Node]:
    """What stands between a class's brackets; of `Base[T]`, just `Base`."""
    listed = definition.child_by_field_name("superclasses")
    return [
        (base.child_by_field_name("value") or base) if base.type == "subscript" else base
        for base in (listed.named_children if listed else ())
    ]


def _read_header(syntax: Syntax, node: Node, names: Names, in_class: bool) -> None:
    decorators = syntax.source[decorated(node).start_byte : node.start_byte].decode(
        errors="replace"
    )
    if _PROPERTY.search(decorators):
        names.traits.add(Trait.PROPERTY)
    elif decorators:
        names.traits.add(Trait.DECORATED)
    for base in base_nodes(node):
        if name := chain(syntax, base):
            names.bases[name] = None
    if annotation := node.child_by_field_name("return_type"):
        names.returns = _instance_of(syntax, annotation)
    parameters = _parameters(syntax, node)
    if in_class and parameters and "@staticmethod" not in decorators:
        receiver = parameters.pop(0)[0].lstrip("*")
        names.inner.append(receiver)
        names.bind(
            receiver, "@class" if "@classmethod" in decorators or receiver == "cls" else "@self"
        )
    for name, value in parameters:
        if name.startswith("**"):
            names.traits.add(Trait.FORWARDS)
        names.parameters[name.lstrip("*")] = None
        names.bind(name.lstrip("*"), value)
    body = node.child_by_field_name("body")
    names.traits.discard(Trait.STUB)  # Of several definitions, the last is the real one.
    if body is None or (body.named_child_count <= 2 and all(map(_is_idle, body.named_children))):
        names.traits.add(Trait.STUB)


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


def _read_assignment(syntax: Syntax, node: Node, owner: int, names: list[Names]) -> None:
    left = node.child_by_field_name("left")
    target = syntax.text(left)
    if left is None or left.type not in ("identifier", "attribute"):
        if left is not None and left.type != "subscript":
            for name in _BOUND.findall(target):
                names[owner].bind(name, "")
        return
    right = node.child_by_field_name("right")
    annotation = node.child_by_field_name("type")
    value = (_instance_of(syntax, annotation) if annotation else "") or chain(syntax, right)
    if value.endswith(("partial()", "partialmethod()", "staticmethod()", "property()")):
        arguments = right.child_by_field_name("arguments") if right else None
        if arguments and arguments.named_child_count:
            value = chain(syntax, arguments.named_child(0))
    receiver, _, attribute = target.partition(".")
    if not attribute:
        names[owner].bind(target, value)
    elif not value or value.startswith("?"):
        return
    elif names[owner].bindings.get(receiver) == "@self" and attribute.isidentifier():
        names[owner].bind("." + attribute, value)
        names[syntax.definitions[owner].parent].bind(attribute, f"@{owner}")


def own_spellings(syntax: Syntax, code: bytes) -> list[list[str]]:
    """`code` is the source with its strings, comments and imports blanked."""
    return [
        spelled(b"\n".join([code[start:end] for start, end in spans]).decode(errors="replace"))
        for spans in _own_spans(syntax)
    ]


def finish_scopes(syntax: Syntax, names: list[Names], spellings: list[list[str]]) -> list[Scope]:
    line_starts = np.flatnonzero(np.frombuffer(b"\n" + syntax.source, np.uint8) == 10).tolist()
    known = {definition.name for definition in syntax.definitions}
    known.update(name for name, value in names[0].bindings.items() if value)
    scopes = []
    for definition, found, own in zip(syntax.definitions, names, spellings, strict=True):
        spans = [
            [bisect_right(line_starts, start), bisect_right(line_starts, max(start, end - 1))]
            for start, end in definition.spans
        ]
        scopes.append(
            Scope(
                spans=spans,
                parameters=list(found.parameters),
                bases=list(found.bases),
                returns=found.returns,
                bindings=found.bindings,
                stars=found.stars,
                calls=list(found.calls),
                reads=_reads(own, definition, found, known, bool(names[0].stars)),
            )
        )
    return scopes


def _own_spans(syntax: Syntax) -> list[list[tuple[int, int]]]:
    """Each node's bytes, less those of the nodes inside it."""
    cuts = sorted({at for node in syntax.definitions for span in node.spans for at in span})
    own: list[list[tuple[int, int]]] = [[] for _ in syntax.definitions]
    for owner, start, end in zip(syntax.owners[cuts].tolist(), cuts, cuts[1:], strict=False):
        own[owner].append((start, end))
    return own


def _reads(
    spellings: list[str], node: Definition, names: Names, known: set[str], stars: bool
) -> list[str]:
    reads = []
    uncalled = [read.rstrip("\"'") for read in dict.fromkeys(spellings) if read[-1] not in "(="]
    for read in dict.fromkeys(uncalled):
        if read[0] == ".":
            if read != ".":
                reads.append("?" + read)
        elif "." in read:
            reads.append(read)
        elif read in names.bindings and node.kind is Kind.FUNCTION:
            if ":" in names.bindings[read]:  # Imported in this function.
                reads.append(read)
        elif read != node.name and (read in known or (stars and read not in _KEYWORDS)):
            reads.append(read)
    return reads
