"""The whole of parsing, for one blob."""

import json

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.languages.parsed import NODE, ParsedFile
from grepo_indexer.languages.python.parsing.accesses import gather_accesses
from grepo_indexer.languages.python.parsing.postings import (
    byte_spans,
    count_postings,
    covered,
    token_fields,
)
from grepo_indexer.languages.python.parsing.scopes import finish_scopes, gather_names, own_spellings
from grepo_indexer.languages.python.parsing.syntax import Syntax
from grepo_indexer.terms import tokenize

_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode


def parse(source: bytes) -> ParsedFile:
    """Of source as `normalize` gives it. With syntax errors, it gives what can be read."""
    syntax = Syntax(source)
    captures = syntax.captures

    not_code = byte_spans(captures["string"] + captures["comment"] + captures["import"])
    code = np.where(covered(len(source), not_code), 32, np.frombuffer(syntax.source, np.uint8))
    names = gather_names(syntax)
    spellings = own_spellings(syntax, code.astype(np.uint8).tobytes())
    scopes = finish_scopes(syntax, names, spellings)
    accesses = gather_accesses(syntax, names, spellings)

    tokens = tokenize(source)
    fields = token_fields(syntax, tokens)
    postings, posting_owners = count_postings(syntax, tokens, fields)
    words = np.flatnonzero(~tokens.whole)
    word_owners = syntax.owners[tokens.offsets[words]]
    words = words[np.argsort(word_owners, kind="stable")]

    def per_node(owners: Ints) -> Ints:
        return np.bincount(owners, minlength=len(names))

    def captured(*kinds: str) -> Ints:
        return per_node(syntax.owners_of([node for kind in kinds for node in captures[kind]]))

    nodes = np.zeros(len(names), NODE)
    nodes["kind"] = [definition.kind for definition in syntax.definitions]
    nodes["parent"] = [definition.parent for definition in syntax.definitions]
    nodes["traits"] = [sum(found.traits) for found in names]
    nodes["postings"] = per_node(posting_owners)
    nodes["words"] = per_node(word_owners)
    nodes["lines"] = [sum(last - first + 1 for first, last in scope.spans) for scope in scopes]
    nodes["statements"] = captured("assignment", "condition", "return", "raise")
    nodes["branches"] = captured("condition")
    nodes["calls"] = captured("callee")
    return ParsedFile(
        clean=syntax.clean,
        name_lines="\n".join(definition.name for definition in syntax.definitions),
        node_bytes=nodes.tobytes(),
        posting_bytes=postings.tobytes(),
        word_bytes=tokens.terms[words].astype("<u4").tobytes(),
        word_field_bytes=fields[words].astype(np.uint8).tobytes(),
        scope_json=f"{_to_json(scopes)}\n{_to_json(accesses)}",
    )
