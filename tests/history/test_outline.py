"""History finds definitions without the parser, so the two have to agree."""

import argparse
import asyncio
import dataclasses
import typing
import unittest.mock
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grepo_indexer.history.diffs.changes import How, compare
from grepo_indexer.languages.python.outline import outline
from grepo_indexer.languages.python.parsing.extract import parse

LINES = [
    *("def f(x):", "async def g(", "class A:", "@decorated", "x = [", "]", ")", "# def no():"),
    *('"""', "'''", "'open", "y = 1 \\", "if x:", "pass", "", "def"),
]
SOURCES = st.lists(st.tuples(st.sampled_from(["", "    ", "\t"]), st.sampled_from(LINES))).map(
    lambda lines: "\n".join(map("".join, lines)).encode()
)
TRICKY = b'''\
@first
@second(
    1)
def decorated(): ...
TEXT = """
def in_a_string(): ...
"""
class Outer:
    class Inner:
        async def method(self):
            def nested(): ...
            class Local: ...
    size = (
1)
# A comment at the margin.
    def after_the_margin(self): ...
if True:
    def conditional(): ...
'''


@pytest.mark.parametrize("module", [argparse, asyncio.tasks, dataclasses, typing, unittest.mock])
def test_it_names_what_the_parser_names(module):
    source = Path(module.__file__).read_bytes()
    assert set(outline(source).texts) == set(parse(source).names)


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (b"    1)", b"    2)", "decorated"),
        (b"in_a_string", b"other", ""),
        (b"nested", b"other", "Outer.Inner.method"),
        (b"Local", b"Other", "Outer.Inner.method"),
        (b"\n1)", b"\n2)", "Outer"),
        (b"margin(self)", b"margin(this)", "Outer.after_the_margin"),
        (b"if True", b"if False", ""),
        (b"conditional()", b"conditional(x)", "conditional"),
    ],
)
def test_an_edit_goes_to_the_definition_that_holds_it(old, new, name):
    changes = compare([("a.py", outline(TRICKY), outline(TRICKY.replace(old, new)))])
    assert [(change.place.name, change.how) for change in changes] == [(name, How.EDITED)]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(SOURCES, SOURCES, SOURCES)
def test_reusing_the_pieces_of_another_version_changes_nothing(start, middle, end):
    source = b"\n".join([start, middle, end])
    neighbour = outline(b"\n".join([start, end]))
    assert outline(source, neighbour) == outline(source)
