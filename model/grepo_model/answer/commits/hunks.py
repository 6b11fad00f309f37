"""The part of a commit's diff that is worth reading first."""

from grepo_indexer.git.repository import BlobReader
from grepo_indexer.history.blame.edits import Edit
from grepo_indexer.history.blame.sides import diff_lines
from grepo_indexer.languages import language_for
from grepo_indexer.texts.secrets import quotable_code
from grepo_model.answer.commits.columns import IssueWords
from grepo_model.answer.excerpts import cut
from grepo_model.results import Hunk

_CONTEXT = 2
_MOST_LINES = 16
_LONGEST_LINE = 160
_ANY_CODE = 1e-3  # What a changed line counts for without any of the issue's words.


def hunk_of(function: str, edit: Edit, words: IssueWords, blobs: BlobReader) -> Hunk | None:
    """Around the changed line of code that is most like the issue."""
    lines = list(diff_lines(edit, blobs))
    changed = [row for row, line in enumerate(lines) if line.sign != " " and line.is_own]
    if not changed:
        return None
    merits = words.weigh([line.text for line in lines]) + _ANY_CODE
    for other_side in "+-":
        rows = [row for row, line in enumerate(lines) if line.sign != other_side]
        asides = language_for(edit.after.place.path).asides([lines[row].text for row in rows])
        merits[[row for row, is_aside in zip(rows, asides, strict=True) if is_aside]] *= _ANY_CODE
    first = last = best = max(changed, key=merits.__getitem__)
    for row in sorted(changed, key=lambda row: abs(row - best)):
        is_near = first - 2 * _CONTEXT <= row <= last + 2 * _CONTEXT
        if is_near and max(last, row) - min(first, row) < _MOST_LINES - 2 * _CONTEXT:
            first, last = min(first, row), max(last, row)
    rows = list(range(max(first - _CONTEXT, 0), min(last + _CONTEXT + 1, len(lines))))
    texts = quotable_code("\n".join(line.text for line in lines)).split("\n")
    return Hunk(
        function,
        path=edit.after.place.path,
        old_path=edit.before.place.path if edit.before else edit.file.before and edit.file.path,
        start_line=lines[rows[0]].number,
        old_start_line=lines[rows[0]].old_number if edit.before else 0,
        lines=tuple(lines[row].sign + cut(texts[row], _LONGEST_LINE) for row in rows),
        left_out=len(set(changed).difference(rows)),
    )
