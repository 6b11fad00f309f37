"""What a Rust file's items bind and use."""

from __future__ import annotations

import re
from bisect import bisect_left
from functools import cached_property

import numpy as np
from tree_sitter import Node

from grepo_indexer.languages.common.assembling import Span
from grepo_indexer.languages.common.syntax.reading import Names, Reading
from grepo_indexer.languages.common.syntax.structure import Found, Match
from grepo_indexer.languages.parsed import OFFERED, Field, Kind, Trait
from grepo_indexer.languages.rust import chains
from grepo_indexer.languages.rust.chains import HAS_CASES, IMPLEMENTS, IN_MODULE, IS_MACRO
from grepo_indexer.languages.rust.parsing import attributes
from grepo_indexer.languages.rust.parsing.offers import offered_name

_PLAIN = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*+(?:(?:\.|::)[\w\x80-\xff]++)*+")
# Among a macro's tokens: `read(`, `.read(`, `$crate::io::read(`, `log!(`, and any other bracket
_CALL = re.compile(
    rb"(?<![\w$])(?<!fn )(?P<callee>(?:\$(?=crate))?[A-Za-z_]\w*+(?:(?:\.|::)\w++)*+)"
    rb"(?P<how>\(|! ?[(\[{])?|\(|\)(?P<then>\??\s*+\.)?"
)
# In `Point { x, y: Some(height) }`: `x` and `height`
_BOUND = re.compile(r"(?<![\w:.])[a-z_]\w*+(?![:(!.]| \{)")
_WRAPPED = re.compile(r"(?:Some|Ok)\((?:&|ref |mut )*+(\w++)\)")
_RAISES = re.compile(r"(?:panic|unreachable|unimplemented|todo|bail|ensure|(?:debug_)?assert\w*)!")
_DERIVED = re.compile(r"\bderive\(([\w\s:,]*+)")
_PATH = re.compile(r'#\[path\s*+=\s*+"([^"]++)"')
_MARKERS = ("Send()", "Sync()", "Sized()", "Clone()", "Copy()", "Debug()", "Unpin()", "")
_AROUND = {"parenthesized_expression": 0, "await_expression": 0, "reference_expression": -1}
_AROUND |= {"unary_expression": 0, "generic_function": 0, "generic_type": 0, "bracketed_type": 0}
_AROUND |= {"generic_type_with_turbofish": 0, "qualified_type": 0}
_MEMBERS = ("field_expression", "scoped_identifier", "scoped_type_identifier")
_STATEMENTS = ("_statement", "_declaration", "_item", "_comment")
_BOUNDING = ("type_parameters", "where_clause")
_MOST_BOUNDS = 12
_LONGEST_NAME = 400


class RustReading(Reading):
    def gather(self) -> None:
        self._called: dict[Span, str] = {}  # The chain of each call.
        self._tokens: list[Span] = []
        self._uses: list[Span] = []
        self._attributes = attributes.by_item(self.source, self.structure.decorators)
        self._placed = sorted(self.structure.placed, key=lambda one: one.name_span)
        self._name_starts = [one.name_span[0] for one in self._placed]
        self._in_impl: dict[int, str] = {}  # The attributes of each method's `impl`, by its name.
        self._read_calls([it["called"][0] for _, it in self._matches if "called" in it])
        super().gather()
        for span in self._tokens:
            self._read_tokens(span)
        for span in self._uses:
            self._read_use(span)
        # Attributes, imports, macros' names and the labels of fields read nothing.
        for start, end in (*self.structure.decorators, *self._uses):
            self.code[start:end] = bytes(end - start)
        self.code[:] = self.code.replace(b": ", b"( ").replace(b"!", b"(")
        self.code[:] = self.code.replace(b"(in ", b"(in.")  # `pub(in crate::io)`
        for names in self.names:
            names.bindings.update({it: "" for it, to in names.bindings.items() if to == "?"})

    # Expressions

    def chain(self, node: Node | None) -> str:
        steps = ""
        while node is not None and len(steps) < chains.LONGEST:
            start, end = span = node.byte_range
            if span in self._called:
                found = self._called[span] + steps
                if len(found) < chains.LONGEST and found[0] != "(":
                    return found
                break
            if end - start < chains.LONGEST and _PLAIN.fullmatch(self.source, start, end):
                return chains.of_path(self.source[start:end].decode(errors="replace")) + steps
            kind = node.type
            if kind in _MEMBERS and (name := node.child(node.child_count - 1)):
                steps = f".{self.text(name).removeprefix('r#')}{steps}"
                node = node.child(0)
            elif kind == "try_expression":
                node, steps = node.child(0), f".{chains.UNWRAP}{steps}"
            elif kind in _AROUND and (count := node.named_child_count):
                node = node.named_child(_AROUND[kind] % count)
            elif kind == "identifier":
                return self.text(node).removeprefix("r#") + steps
            else:
                break
        return "?" + steps if "." in steps and len(steps) < chains.LONGEST else ""

    def instance(self, type_node: Node) -> str:
        start, end = type_node.byte_range
        return chains.of_type(self.source[start : min(end, start + 200)].decode(errors="replace"))

    def _read_calls(self, calls: list[Node]) -> None:
        """The innermost first, so that each link of `a().b().c()` is read once."""
        for call in sorted(calls, key=lambda call: call.end_byte):
            callee, span = call.child(0), call.byte_range
            found = self.chain(callee)
            self._called[span] = f"{found}()"
            if found and callee:
                end = callee.end_byte
                if callee.type == "generic_function":
                    end = (callee.child(0) or callee).end_byte
                self._add_call(found, end, span[1])

    def _add_call(self, callee: str, name_end: int, end: int) -> None:
        name = callee[callee.rfind(".") + 1 :]
        start = max(name_end - len(name), 0)
        self.fields[Field.CALL].append((start, name_end))
        if name not in ("Some", "Ok", "Err"):
            self.names[self.owner_at[start]].calls[callee] = None
        if name in ("Err", "expect") or (name[-1:] == "!" and _RAISES.match(name)):
            self.fields[Field.RAISE].append((start, min(end, start + 2000)))

    def on_invocation(self, names: Names, node: Node, match: Match) -> None:
        name, (_, end) = node.child(0), node.byte_range
        if name and (callee := self.chain(name)):
            self._add_call(f"{callee}!", name.end_byte + 1, end)
            if "expanded" not in match:
                self._tokens.append((name.end_byte + 1, end))

    def _read_tokens(self, span: Span) -> None:
        opened: list[str] = []  # The callee of each open parenthesis.
        result, result_end = "?", 0  # Of the call that a dot follows.
        for found in _CALL.finditer(self.code, *span):
            text, how, then = found.groups()
            if found[0].startswith(b")"):
                callee = opened.pop() if opened else ""
                is_known = 0 < len(callee) < chains.LONGEST and not callee.endswith("!")
                result = f"{callee}()" if is_known else "?"
                result += f".{chains.UNWRAP}" if then and then.startswith(b"?") else ""
                result_end = found.end()
                continue
            callee = ""
            if how and (name := text.decode().lstrip("$")) not in self._keywords:
                start, bang = found.start(), "!" * (how != b"(")
                if self.code[start - 1] in b".:":
                    callee = f"{result if start == result_end else '?'}.{name}".replace("::", ".")
                callee, end = (callee or chains.of_path(name)) + bang, found.end("callee")
                self._add_call(callee, end + len(bang), end + len(bang))
            if found[0].endswith(b"("):
                opened.append(callee)

    @cached_property
    def _keywords(self) -> frozenset[str]:
        """With the words of attributes, which tokens may hold too."""
        return self.grammar.keywords | {"cfg", "cfg_attr", "derive", "allow", "doc", "inline"}

    def on_branch(self, names: Names, node: Node, match: Match) -> None:
        if node.type == "match_pattern":
            self.fields[Field.CONDITION].append(node.byte_range)
            self._bind_pattern(names, node.child(0))
        elif condition := node.child_by_field_name("condition"):
            self.fields[Field.CONDITION].append(condition.byte_range)

    def on_assignment(self, names: Names, node: Node, match: Match) -> None:
        if left := node.child(0):
            self.fields[Field.ASSIGNED].append(left.byte_range)
            target = self.chain(left)
            if target[:1] not in "?" and target not in names.bindings:
                self._assigns(names, target, node.byte_range)

    # Variables

    def on_declaration(self, names: Names, node: Node, match: Match) -> None:
        field = node.child_by_field_name
        kind, target = field("type"), field("pattern") or field("name")
        if target is None:
            return
        value = self.instance(kind) if kind else self.chain(field("value"))
        self.fields[Field.ASSIGNED].append(target.byte_range)
        if self._kind_at(node) is Kind.FUNCTION:
            self._bind_pattern(names, target, value)
        elif (name := self.text(target)).isidentifier():
            if names is self.names[0]:
                name = self._module_at(node.start_byte) + name
            names.bind(name, value if kind else "")
            self._assigns(names, name, node.byte_range)

    def on_argument(self, names: Names, node: Node, match: Match) -> None:
        pattern, kind = node.child_by_field_name("pattern"), node.child_by_field_name("type")
        if pattern and kind and self._kind_at(node) is Kind.FUNCTION:
            self._bind_pattern(names, pattern, self.instance(kind))
            if pattern.type == "identifier":
                names.parameters[self.text(pattern)] = None

    def on_pattern(self, names: Names, node: Node, match: Match) -> None:
        if node.type == "for_expression":
            self._bind_pattern(names, node.child_by_field_name("pattern"))
        else:
            for pattern in node.named_children:
                self._bind_pattern(names, None if pattern.type == "parameter" else pattern)

    def _bind_pattern(self, names: Names, pattern: Node | None, value: str = "") -> None:
        """A name that is bound to two different things has no known type."""
        if pattern is None or self._kind_at(pattern) is not Kind.FUNCTION:
            return
        start, end = pattern.byte_range
        text = self.source[start : min(end, start + chains.LONGEST)].decode(errors="replace")
        if text.isidentifier():
            bound = [] if text[0].isupper() and not value else [text]
        elif value and (wrapped := _WRAPPED.fullmatch(text)):
            bound, value = [wrapped[1]], f"{value}.{chains.UNWRAP}"
        else:
            bound, value = _BOUND.findall(text), ""
        value = value if value[:1] not in "?" else "?"
        for name in bound:
            is_same = value in (name, f"{name}.clone()") and name in names.bindings
            if name not in self.grammar.keywords and not is_same:
                names.bindings[name] = value if names.bindings.get(name, value) == value else "?"

    def on_bounded(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is not Kind.MODULE:
            names.bind(*self._bound(node))

    def _bound(self, node: Node) -> tuple[str, str]:
        """With `T: Send + Reader`, a `T` has the methods of `Reader`."""
        name = node.child(0) if node.child_count else None
        if name is None or name.type != "type_identifier":
            return "", ""
        bounds = node.child_by_field_name("bounds")
        traits = map(self.instance, bounds.named_children if bounds else ())
        return self.text(name), next((it for it in traits if it not in _MARKERS), "")[:-2]

    def on_variant(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is Kind.CLASS and (name := node.child_by_field_name("name")):
            self.on_variable(names, name, {})
            names.bind(self.text(name), "Self")

    # Items

    def on_function(self, names: Names, node: Node, match: Match) -> None:
        one, said = self._found(match), self._attributes.get(node.start_byte, "")
        if one is None:
            return
        if "macro" in match or "#[proc_macro]" in said:
            names.bindings[IS_MACRO] = ""
        if "macro" in match:
            self.definitions[one.node].traits &= ~int(Trait.STUB)
            self._tokens.append((one.name_span[1], node.end_byte))
        elif returns := node.child_by_field_name("return_type"):
            self.on_returns(names, returns, match)
        if "test" in match and "case" in said:
            names.bindings[HAS_CASES] = ""
        if "body" in match:
            body = match["body"][0]
            last = body.named_child(count - 1) if (count := body.named_child_count) else None
            if last and not last.type.endswith(_STATEMENTS):  # It is what the function returns.
                self.fields[Field.RETURN].append(last.byte_range)
            self._offer(one, said, self._in_impl.get(one.name_span[0], ""))

    def on_class(self, names: Names, node: Node, match: Match) -> None:
        one, said = self._found(match), self._attributes.get(node.start_byte, "")
        if one is None:
            return
        body, bounds = node.child_by_field_name("body"), node.child_by_field_name("bounds")
        if "alias" in match and (kind := node.child_by_field_name("type")):
            self.on_returns(names, kind, match)
        if body and body.type == "ordered_field_declaration_list":
            for position, kind in enumerate(body.children_by_field_name("type")):
                names.bind(str(position), self.instance(kind))
        derived = map(chains.of_type, ",".join(_DERIVED.findall(said)).split(","))
        for base in (*map(self.instance, bounds.named_children if bounds else ()), *derived):
            if base not in _MARKERS:
                names.bases[base.removesuffix("()")] = None
        self._offer(one, said, "")

    def on_impl(self, names: Names, node: Node, match: Match) -> None:
        if self._kind_at(node) is not Kind.MODULE:
            return
        kind, trait = match["name"][0], node.child_by_field_name("trait")
        is_denied = trait and self.source[trait.start_byte - 1] == ord("!")
        base = self.instance(trait).removesuffix("()") if trait and not is_denied else ""
        name = self.grammar.name(self.source, kind)
        path = self.instance(kind).removesuffix("()")
        first, last = (bisect_left(self._name_starts, at) for at in node.byte_range)
        lists = (it for it in node.named_children if it.type in _BOUNDING)
        bounds = [self._bound(it) for some in lists for it in some.named_children[:_MOST_BOUNDS]]
        for one in self._placed[first:last]:
            for bound in bounds:
                self.names[one.node].bind(*bound)
            bindings = self.names[one.node].bindings
            self._in_impl[one.name_span[0]] = self._attributes.get(node.start_byte, "")
            if base and base not in (traits := bindings.get(IMPLEMENTS, "").split()[:_MOST_BOUNDS]):
                bindings[IMPLEMENTS] = " ".join([*traits, base])
            if path.endswith(f".{name}"):
                bindings["Self"] = path
        owner = self.structure.positions.get(self._module_at(node.start_byte) + name)
        if owner and self.definitions[owner].kind is Kind.CLASS:
            self.names[owner].bases.update({base: None} if base else {})
            for bound in bounds:
                self.names[owner].bind(*bound)

    def _found(self, match: Match) -> Found | None:
        """None if it is no node, as what a function holds is not."""
        start = match["name"][0].start_byte
        at = bisect_left(self._name_starts, start)
        return self._placed[at] if self._name_starts[at : at + 1] == [start] else None

    def _offer(self, one: Found, said: str, said_of_impl: str) -> None:
        qualified = self.definitions[one.node].name
        if (said or said_of_impl) and (name := offered_name(qualified, one, said, said_of_impl)):
            self.names[0].bind(OFFERED + name, qualified)

    # Modules

    @cached_property
    def _inline_modules(self) -> tuple[list[str], memoryview | None]:
        """Their names, each with a dot; and which of them each byte is in."""
        inline = [it for _, it in self._matches if "mod" in it]
        inline = [it for it in inline if it["mod"][0].child_by_field_name("body")]
        names, numbers = [""], np.zeros(len(self.source) + 1 if inline else 0, np.int32)
        for match in sorted(inline, key=lambda it: it["mod"][0].start_byte):
            name, end = match["name"][0], match["mod"][0].end_byte
            qualified = f"{names[numbers[name.start_byte]]}{self.grammar.name(self.source, name)}."
            if len(qualified) < _LONGEST_NAME:
                numbers[name.end_byte : end] = len(names)
                names.append(qualified)
        return names, numbers.data if inline else None

    def _module_at(self, at: int) -> str:
        names, numbers = self._inline_modules
        return names[numbers[at]] if numbers else ""

    def on_mod(self, names: Names, node: Node, match: Match) -> None:
        """An inline one is bound to nothing, and any other to the file that it may be in."""
        name = self.grammar.name(self.source, match["name"][0])
        path = _PATH.search(self._attributes.get(node.start_byte, ""))
        file = "" if node.child_by_field_name("body") else f"./{path[1]}" if path else name
        names.bind(IN_MODULE + self._module_at(node.start_byte) + name, file)

    def on_use(self, names: Names, node: Node, match: Match) -> None:
        self._uses.append(node.byte_range)

    def _read_use(self, span: Span) -> None:
        """A glob is `tests.:super`, after the module that has it, and after `pub ` if passed on."""
        text = self.code[slice(*span)].decode(errors="replace")
        keyword = re.search(r"\buse\b|\bextern\s++crate\b", text)
        is_local = self.definitions[owner := self.owner_at[span[0]]].kind is Kind.FUNCTION
        names, module = self.names[owner * is_local], "" if is_local else self._module_at(span[0])
        for name, path in chains.imports(text[keyword.end() :]) if keyword else ():
            if name == "*":
                names.stars[f"{'pub ' * text.startswith('pub')}{module}:{path}"] = None
            elif name != "_" and name != path:
                around, _, last = path.rpartition(".")
                names.bind(module + name, f"@{around}:{last}")
