"""The tag of a version number, among those that a commit could already know."""

import os
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from grepo_indexer.errors import GrepoError
from grepo_indexer.git.repository import Repository

# 1.2, v1.2.0, rel_1_2_0, pkg-1.2rc1
_VERSION = re.compile(
    r"\D*(?P<numbers>\d{1,9}(?:[._]\d{1,9})+)"
    r"(?:[._-]?(?P<stage>a|b|rc|dev|post)(?:lpha|eta)?[._-]?(?P<serial>\d{0,9}))?",
    re.IGNORECASE | re.ASCII,
)
_STAGES = ("dev", "a", "b", "rc", "", "post")


class VersionKey(NamedTuple):
    """Orders versions. Two spellings of one version have the same key."""

    numbers: tuple[int, ...]
    stage: int
    serial: int


class Revision(NamedTuple):
    name: str
    commit: str
    distance: int  # How many commits of the queried line it lacks.


def version_key(text: str) -> VersionKey | None:
    found = _VERSION.fullmatch(text)
    if found is None:
        return None
    numbers = [int(number) for number in re.split(r"[._]", found["numbers"])]
    while numbers and not numbers[-1]:
        numbers.pop()
    stage = _STAGES.index((found["stage"] or "").lower())
    return VersionKey(tuple(numbers), stage, int(found["serial"] or 0))


def read_tags(repository: Repository) -> dict[VersionKey, dict[str, str]]:
    """What each tag of a version points at, by its name."""
    tags: dict[VersionKey, dict[str, str]] = defaultdict(dict)
    with suppress(GrepoError):  # It fails when there are none.
        for line in os.fsdecode(repository.git("show-ref", "--tags", "--dereference")).split("\n"):
            target, _, ref = line.partition(" ")
            name = ref.removeprefix("refs/tags/").removesuffix("^{}")
            if key := version_key(name):
                tags[key][name] = target
    return dict(tags)


def distance(repository: Repository, commit: str, earlier: str) -> int:
    """How many commits of the line that ends at `commit` are not in the history of `earlier`."""
    return int(repository.git("rev-list", "--first-parent", "--count", commit, f"^{earlier}", "--"))


def known_distance(repository: Repository, commit: str, tagged: str) -> int | None:
    """None unless `tagged` came first: as an ancestor, or on a release branch, by its date."""
    if tagged == commit:
        return 0
    try:
        behind = distance(repository, commit, tagged + "^{commit}")
    except GrepoError:  # A tag may name a blob.
        return None
    listing = repository.git("rev-list", "--no-walk", "--timestamp", commit, tagged, "--").split()
    times = dict(zip(map(bytes.decode, listing[1::2]), map(int, listing[::2]), strict=True))
    if behind and (times[tagged] < times[commit] or not distance(repository, tagged, commit)):
        return behind
    return None
