"""The definitions that differ between two versions of a file."""

from typing import NamedTuple

from grepo_indexer.git.repository import BlobReader
from grepo_indexer.history.commits.log import FileEdit
from grepo_indexer.history.diffs.overlay import apart
from grepo_indexer.languages import MAX_FILE_BYTES, Language, language_for
from grepo_indexer.languages.outline import Outline

_KEPT_BYTES = 6 << 20
_ENTRY_BYTES = 1000  # What one takes besides its texts.
_WHOLE_PARSE = 3
_Key = tuple[str | None, str | None, Language]


class Difference(NamedTuple):
    """Each side has only what the other lacks or has differently. None is no file."""

    before: Outline | None
    after: Outline | None
    cost: int  # Of reading it: the larger file's bytes, and more if all must be parsed anew.

    @property
    def held_bytes(self) -> int:
        sides = (side for side in (self.before, self.after) if side)
        return _ENTRY_BYTES + sum(len(side.text(name)) for side in sides for name in side.texts)


class Differences:
    """It keeps the latest, since the issues of one project have the same files as suspects."""

    def __init__(self) -> None:
        self._kept: dict[_Key, Difference] = {}  # The longest unused first.
        self._kept_bytes = 0
        self._last: tuple[str, Language, Outline] | None = None

    def of(self, edit: FileEdit, blobs: BlobReader) -> Difference | None:
        """None if a side is missing or too large."""
        language = language_for(edit.path)
        key = edit.before, edit.after, language
        if not (found := self._kept.pop(key, None)):
            # Going back in time, a file's content before one commit is that after the next.
            after = self._outline(edit.after, language, blobs) if edit.after else None
            before = self._outline(edit.before, language, blobs) if edit.before else None
            if (edit.before and not before) or (edit.after and not after):
                return None
            cost = max(_cost(side) for side in (before, after) if side)
            found = Difference(apart(before, after), apart(after, before), cost)
            self._kept_bytes += found.held_bytes
        self._kept[key] = found
        while self._kept_bytes > _KEPT_BYTES:
            self._kept_bytes -= self._kept.pop(next(iter(self._kept))).held_bytes
        return found

    def _outline(self, blob: str, language: Language, blobs: BlobReader) -> Outline | None:
        last = self._last if self._last and self._last[1] is language else None
        if last and last[0] == blob:
            return last[2]
        data = blobs.read(blob, MAX_FILE_BYTES + 1)
        if data is None or len(data) > MAX_FILE_BYTES:
            return None
        found = language.outline(language.normalize(data), last[2] if last else None)
        self._last = blob, language, found
        return found


def _cost(outline: Outline) -> int:
    return outline.size * (1 if any(outline.pieces.values()) else _WHOLE_PARSE)
