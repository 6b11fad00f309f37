"""Indexing ahead of time, in the order in which queries need it."""

from collections import Counter
from collections.abc import Iterable

from grepo.operations.replies import Contents, Updated
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.history import History
from grepo_indexer.index import Index
from grepo_indexer.languages import language_for
from grepo_indexer.languages.common.unparsed import Purpose, text_language
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.progress import Progress
from grepo_indexer.texts.files import searched_purposes


def update(index: Index, *, history: int | None, precise: bool, progress: Progress) -> Updated:
    """The current files, with tests; `history` commits, or all; edges; and then Jedi's answers."""
    before = index.files_parsed
    snapshot = index.snapshot(progress=progress)
    index.text_files(snapshot.listing, tests=False)
    index.store.flush()
    commits = History(index).extend(snapshot.listing.commit, history, progress)
    if history != 0:  # Which asks for the least work.
        index.store_edges(progress)
    index.prune()
    resolved = 0
    if precise:
        from grepo_indexer.precise import refine

        resolved = refine(index, progress)
    return Updated(contents_of(snapshot), index.files_parsed - before, commits, resolved)


def contents_of(snapshot: Snapshot) -> Contents:
    is_clean = zip(snapshot.paths, snapshot.files.joined("files")["clean"], strict=True)
    parsed = zip(snapshot.paths, snapshot.files, strict=True)
    texts = searched_purposes(snapshot.listing, tests=False)
    return Contents(
        files=len(snapshot.paths),
        classes=int((snapshot.kinds == Kind.CLASS).sum()),
        functions=int((snapshot.kinds == Kind.FUNCTION).sum()),
        languages=_counted(language_for(path).name_of(file) for path, file in parsed),
        text_files=_counted(text_language(it) for it in texts if texts[it] is not Purpose.SECRET),
        syntax_errors=tuple(path for path, clean in is_clean if not clean),
        skipped=dict(sorted(snapshot.skipped.items())),
    )


def _counted(languages: Iterable[str]) -> dict[str, int]:
    return dict(Counter(sorted(languages)).most_common())
