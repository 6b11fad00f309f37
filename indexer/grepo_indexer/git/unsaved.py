"""An editor's buffers, in place of the files that they will be saved to."""

import codecs
from collections.abc import Mapping
from dataclasses import replace

from grepo_indexer.git import worktree
from grepo_indexer.git.listing import Listing
from grepo_indexer.git.repository import Repository
from grepo_indexer.languages import MAX_FILE_BYTES, language_for


def with_unsaved(listing: Listing, repository: Repository, texts: Mapping[str, str]) -> Listing:
    """Only files that the working tree lists are replaced, so ignored ones stay out."""
    if listing.root is None:
        return listing
    unsaved = {}
    for path in texts.keys() & listing.blobs.keys():
        language = language_for(path)
        # No bytes would count as no buffer.
        data = language.as_saved(texts[path]) or codecs.BOM_UTF8
        saved = worktree.read(listing.root / path, MAX_FILE_BYTES + 1)
        if saved is None or language.decode(saved) != language.decode(data):
            unsaved[path] = data
    if not unsaved:
        return listing
    blobs = listing.blobs | {path: repository.blob_id(data) for path, data in unsaved.items()}
    return replace(listing, blobs=blobs, unsaved=unsaved)
