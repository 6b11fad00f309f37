"""A text file that no language parses, as far as it may be quoted."""

from posixpath import normpath

from grepo.operations.replies import Definition, Symbol
from grepo_indexer.errors import InputError
from grepo_indexer.git.listing import Listing
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages import Role
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of
from grepo_indexer.texts.files import text_role
from grepo_indexer.texts.secrets import HIDDEN


def text_path(snapshot: Snapshot, place: str, *, has_lines: bool) -> str | None:
    """`build` is the function, if a script has that name too, and `./build` is the script."""
    path = normpath(place.removesuffix("::"))
    is_name = place in snapshot.named and not has_lines
    return path if path in snapshot.listing.other_paths and not is_name else None


def read_text_file(index: Index, listing: Listing, path: str) -> Symbol:
    """Only one that a search reads, and without what looks like a secret."""
    purpose = purpose_of(path)
    if purpose is Purpose.SECRET:
        raise InputError(f"{path} is never quoted, since such a file holds secrets")
    if purpose is None:
        raise InputError(f"{path} is not indexed, because it is binary or built")
    files = index.text_files(listing, tests=text_role(path) is Role.TEST)
    if path not in files.purposes:
        raise InputError(f"{path} is not indexed, because git does not track it: `git add` it")
    text = files.texts([path]).get(path)
    if text is None:
        raise InputError(f"{path} is not indexed, because it is a link, or missing")
    if not text:
        why = "it is empty, binary or a triage's report, or holds a private key or other secrets"
        raise InputError(f"{path} is not quoted: {why}")
    text = text.removesuffix("\n")
    last = text.count("\n") + 1
    notes = (f"in {path}, {HIDDEN} stands for what looks like a secret",) * (HIDDEN in text)
    whole = Definition(1, last, text)
    return Symbol(listing.commit, path, "", "file", 1, last, "", (whole,), None, notes=notes)
