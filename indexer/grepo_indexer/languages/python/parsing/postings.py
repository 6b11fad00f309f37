"""The terms of each node, with the fields in which they stand."""

import numpy as np
from tree_sitter import Node

from grepo_indexer.arrays import Ints, Records, offsets, run_starts
from grepo_indexer.languages.parsed import POSTING, Field
from grepo_indexer.languages.python.parsing.outline import decorated
from grepo_indexer.languages.python.parsing.syntax import Syntax
from grepo_indexer.terms import Tokens, tokenize

PROSE = int(Field.DOCSTRING | Field.COMMENT | Field.STRING)


def covered(size: int, spans: list[tuple[int, int]]) -> Ints:
    """1 for each byte inside any of the spans."""
    marks = bytearray(size)
    for start, end in spans:
        marks[start:end] = b"\1" * (end - start)
    return np.frombuffer(marks, np.uint8)


def byte_spans(nodes: list[Node]) -> list[tuple[int, int]]:
    return [node.byte_range for node in nodes]


def _field_spans(syntax: Syntax) -> dict[Field, list[tuple[int, int]]]:
    captures = syntax.captures
    names, signatures, decorators = [], [], []
    for definition in syntax.definitions:
        names += definition.name_spans
        for node in definition.syntax:
            name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
            assert name is not None
            signatures.append((name.end_byte, body.start_byte if body else node.end_byte))
            decorators.append((decorated(node).start_byte, node.start_byte))
    callees = [node.child_by_field_name("attribute") or node for node in captures["callee"]]
    targets = [node.child_by_field_name("left") or node for node in captures["assignment"]]
    return {
        Field.DOCSTRING: byte_spans(captures["docstring"]),
        Field.COMMENT: byte_spans(captures["comment"]),
        Field.STRING: byte_spans(captures["string"]),
        Field.RAISE: byte_spans(captures["raise"]),
        Field.CONDITION: byte_spans(captures["condition"]),
        Field.CALL: byte_spans([node for node in callees if node.type == "identifier"]),
        Field.SIGNATURE: signatures,
        Field.NAME: names,
        Field.RETURN: byte_spans(captures["return"]),
        Field.ASSIGNED: byte_spans(targets + captures["target"]),
        Field.DECORATOR: decorators,
    }


def token_fields(syntax: Syntax, tokens: Tokens) -> Ints:
    fields = np.zeros(len(tokens.terms), np.uint16)
    for field, spans in _field_spans(syntax).items():
        if spans:
            fields[covered(len(syntax.source), spans)[tokens.offsets] > 0] |= int(field)
    for alone in (int(Field.DOCSTRING), int(Field.COMMENT)):
        fields[fields & alone > 0] = alone
    fields[fields & PROSE == 0] |= int(Field.CODE)
    return fields


def count_postings(syntax: Syntax, tokens: Tokens, fields: Ints) -> tuple[Records, Ints]:
    """A posting per node and term, ordered by node; and the node of each."""
    class_names = [node.name.rpartition(".")[0].encode() + b" " for node in syntax.definitions]
    class_tokens = tokenize(b"".join(class_names))
    class_starts = offsets(np.array([len(name) for name in class_names]))
    members = np.searchsorted(class_starts, class_tokens.offsets, side="right") - 1

    owners = np.concatenate((syntax.owners[tokens.offsets], members)).astype(np.int64)
    keys = owners << 32 | np.concatenate((tokens.terms, class_tokens.terms))
    order = np.argsort(keys)
    fields = np.concatenate((fields, np.full(len(members), Field.OWNER, np.uint16)))[order]
    starts = run_starts(keys[order])
    postings = np.zeros(len(starts), POSTING)
    if len(starts):
        in_code = (fields & int(Field.CODE) > 0).astype(np.int32)
        postings["term"] = keys[order[starts]].astype(np.uint32)
        postings["fields"] = np.bitwise_or.reduceat(fields, starts)
        postings["count"] = np.minimum(np.diff(starts, append=len(keys)), 255)
        postings["in_code"] = np.minimum(np.add.reduceat(in_code, starts), 255)
    return postings, owners[order[starts]]
