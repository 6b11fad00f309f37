"""A made-up language, with a definition on each line, receivers as in Go and tests as in Rust.

type Cart
func (Cart) total: add_tax(self.net())
test adds_tax: add_tax(1)
"""

import re

from grepo_indexer.languages.language import Extent, Language

LINE = re.compile(
    rb"^(?P<word>type|func|test) (?:\((?P<owner>\w+)\) )?(?P<name>\w+)(?P<body>.*)", re.MULTILINE
)
CALL = re.compile(rb"([\w.]+)\(")


def qualified(line):
    return b".".join(filter(None, line.group("owner", "name"))).decode()


class Toy(Language):
    name, title, suffixes = "toy", "Toy", (".toy",)

    def extents(self, source):
        return {
            qualified(line): [Extent(line.span(), line.span("name"))]
            for line in LINE.finditer(source)
        }

    def parse(self, source):
        import numpy as np

        from grepo_indexer.languages.common.assembling import Definition, assemble
        from grepo_indexer.languages.parsed import Access, Field, Kind, Mark, Scope

        def scope(first, last, calls):
            return Scope([[first, last]], [], [], "", {"self": "@self"}, [], calls, [])

        lines = list(LINE.finditer(source))
        positions = {qualified(line): position for position, line in enumerate(lines, 1)}
        definitions = [Definition("", Kind.MODULE, 0)]
        scopes, called = [scope(1, source.count(b"\n") + 1, [])], []
        owners = np.zeros(len(source) + 1, np.int32)
        for position, line in enumerate(lines, 1):
            kind = Kind.CLASS if line["word"] == b"type" else Kind.FUNCTION
            parent = positions.get((line["owner"] or b"").decode(), 0)
            marks = Mark.TEST if line["word"] == b"test" else 0
            spans = [line.span()], [line.span("name")]
            definitions.append(Definition(qualified(line), kind, parent, *spans, marks))
            owners[line.start() : line.end()] = position
            calls = list(CALL.finditer(source, *line.span("body")))
            called += [call.span(1) for call in calls]
            number = source.count(b"\n", 0, line.start()) + 1
            scopes.append(scope(number, number, [call[1].decode() for call in calls]))
        accesses = [Access({}, [])] * len(scopes)
        fields = {Field.CALL: called}
        return assemble(source, definitions, scopes, accesses, owners=owners, fields=fields)


LANGUAGE = Toy()
