"""What an issue's own code means, and who uses a constant."""

import re

from grepo_indexer.languages.common.linking import Named
from grepo_indexer.languages.linker import Meaning, Snippet, Uses, Variable
from grepo_indexer.languages.ruby.linking import RubyLinker

_MOST_MEANINGS = 3
# Shop::Cart.new(items).total, cart.empty?
_CALLED = re.compile(
    r"(?<![\w.:@$])@?[A-Za-z_]\w*+(?:::\w++){0,8}+(?:&?\.\w++[?!]?(?:\([^()\n]{0,200}+\))?){1,8}+"
)
_NOT_IN_CHAIN = re.compile(r"\([^()]*+\)|[@&]")
# cart = Shop::Cart.new
_MADE = re.compile(r"(?<!\w)(\w++) ?= ?([A-Z][\w:]*+\.new)\b")


class RubyMentionLinker(RubyLinker):
    def snippet(self, code: str) -> Snippet:
        made = {name: maker.replace("::", ".") for name, maker in _MADE.findall(code)}

        def meanings(chain: str) -> list[Meaning]:
            """People leave out a name's last mark, so `empty` may be `empty?`."""
            first, dot, rest = chain.replace("()", "").partition(".")
            whole = made.get(first, first) + dot + rest
            found = (self._meanings(whole + mark) for mark in ("", "?", "!", "="))
            return next(filter(None, found), [])

        calls = (_NOT_IN_CHAIN.sub("", it).replace("::", ".") for it in _CALLED.findall(code))
        return Snippet([f"{call}()" for call in calls], meanings)

    def _meanings(self, chain: str) -> list[Meaning]:
        """People leave out the modules around a class."""
        snapshot, (first, *steps) = self.snapshot, chain.split(".")
        if first[:1].isupper() or (first.endswith(("?", "!")) and not steps):
            nodes = self.ours(snapshot.named.get(first, ()))
            names = list(dict.fromkeys(snapshot.names[it] for it in nodes))
        else:
            names = [first] if first else []
        names = [first] if first in names else names
        is_made = steps[-1:] == ["new"]
        steps = ["()" if it == "new" else it for it in steps[: len(steps) - is_made]]
        found = []
        for name in names if len(names) <= _MOST_MEANINGS else ():
            for start in self.openings(None, name)[:1]:
                # `Cart#name` arrives as `Cart.name`, which is not meant as the class's name.
                value = self.follow(self.named(start, steps[:1] not in ([], ["()"])), steps, 0)
                if isinstance(value, Named) and (node := self.node_of(value)) is not None:
                    found.append(Meaning(node, value.is_instance, self._entered(node)))
        return found

    def uses(self, variable: Variable) -> Uses:
        """A constant is also seen from all that is nested in its module."""
        snapshot, found, name = self.snapshot, super().uses(variable), variable.name
        owner = snapshot.names[variable.owner]
        for node in self.sweep(self.ours(snapshot.spelling(name))) if name[0].isupper() else ():
            is_inside = f"{snapshot.names[node]}.".startswith(f"{owner}.".lstrip("."))
            is_new = node != variable.owner and node not in (*found.readers, *found.writers)
            if is_inside and is_new and name in snapshot.scope(node).reads:
                nearest = self._variable_holder(node, name)
                if nearest is None or snapshot.names[nearest] == owner:
                    found.readers.append(node)
        return found

    def _variable_holder(self, node: int, name: str) -> int | None:
        """The innermost class or module around a node that assigns a name in this file."""
        snapshot = self.snapshot
        while name not in snapshot.scope(node).bindings:
            if node == (node := int(snapshot.parents[node])):
                return None
        return node
