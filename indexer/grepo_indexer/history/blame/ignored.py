"""The commits that a project has marked as not to blame."""

import re
from functools import lru_cache

from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.texts.reading import read_unlinked

_FILE = ".git-blame-ignore-revs"
_MOST_BYTES = 1 << 20
# A whole id at the start of a line; a comment may follow it
_ID = re.compile(r"^[ \t]*+([0-9a-f]{40}(?:[0-9a-f]{24})?)\b", re.MULTILINE)


def ignored_commits(repository: Repository, listing: Listing) -> frozenset[str]:
    """As the file is in the code that is searched."""
    if listing.root is None:
        blob = listing.other_blobs.get(_FILE)
        return _of_blob(repository, blob) if blob else frozenset()
    return _ids(read_unlinked(listing.root, _FILE, _MOST_BYTES) or b"")


@lru_cache(maxsize=4)
def _of_blob(repository: Repository, blob: str) -> frozenset[str]:
    with repository.blobs() as blobs:
        return _ids(blobs.read(blob, _MOST_BYTES) or b"")


def _ids(data: bytes) -> frozenset[str]:
    return frozenset(_ID.findall(data.decode("utf-8-sig", "replace").lower()))
