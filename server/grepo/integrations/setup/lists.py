"""Changing a list item by item, so that the comments and line breaks between its items stay."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal

Edit = tuple[Literal["replace", "insert", "delete"], int, str]


def edits(old: list[str], new: list[str]) -> Iterator[Edit]:
    """Each index counts in the list as the earlier edits have left it."""
    for _, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        pairs = zip_longest(old[start:end], new[new_start:new_end])
        for at, (before, after) in enumerate(pairs, new_start):
            if after is None:
                yield "delete", new_end, before
            elif before != after:
                yield "insert" if before is None else "replace", at, after
