"""An editor's buffers, in place of the files that they will be saved to."""

import codecs
from collections.abc import Mapping
from dataclasses import replace

from grepo_indexer.git import worktree
from grepo_indexer.git.repository import Repository
from grepo_indexer.graph.snapshot import Listing
from grepo_indexer.languages.python.source import MAX_FILE_BYTES, as_saved, decode


def with_unsaved(listing: Listing, repository: Repository, texts: Mapping[str, str]) -> Listing:
    """Only files that the working tree lists are replaced, so ignored ones stay out."""
    if listing.root is None:
        return listing
    unsaved = {}
    for path in texts.keys() & listing.blobs.keys():
        data = as_saved(texts[path]) or codecs.BOM_UTF8  # No bytes would count as no buffer.
        saved = worktree.read(listing.root / path, MAX_FILE_BYTES + 1)
        if saved is None or decode(saved) != decode(data):
            unsaved[path] = data
    if not unsaved:
        return listing
    blobs = listing.blobs | {path: repository.blob_id(data) for path, data in unsaved.items()}
    return replace(listing, blobs=blobs, unsaved=unsaved)
