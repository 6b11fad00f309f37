"""The commits that changed the suspects: from history in memory, or from their diffs."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Ints
from grepo_indexer.history.blame.code import Code, Phrases, code_of
from grepo_indexer.history.blame.edits import Edit
from grepo_indexer.history.commits.messages import Commit
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.records import Record
from grepo_indexer.history.timeline import BULK, Timeline
from grepo_indexer.languages import language_for
from grepo_indexer.terms import tokenize
from grepo_model.answer.commits.suspects import Suspect

_MOST_PER_SUSPECT = 20  # Its latest commits.
# "Reformat with Black", "Add type hints", "Fix lint errors"
_STYLING = re.compile(
    r"\b(?:black|prettier|(?:re|clang-)format\w*|formatting|(?:go|rust)fmt|whitespace|lint\w*"
    r"|flake8|pep ?8|mypy|typing|type (?:hint|annotation)s)\b",
    re.IGNORECASE,
)


class Touch(NamedTuple):
    """What one commit did to one suspect."""

    suspect: Suspect
    later: int  # How many commits have changed it since.
    is_addition: bool
    # The rest is known only from a diff.
    edit: Edit | None = None
    share: float = 0  # Of the suspect's code as it is now, that this commit wrote.
    words: frozenset[str] = frozenset()  # Those that it added or removed.


@dataclass
class Candidate:
    id: str
    age: int  # Of its landing, on the line of first parents.
    time: int  # Likewise.
    is_root: bool
    terms: Ints  # Of its message, each once.
    commit: Callable[[], Commit]  # A stored message is decoded only to be shown.
    touches: list[Touch] = field(default_factory=list)  # The best suspect first.


def from_timeline(
    timeline: Timeline, suspects: Sequence[Suspect], ignored: Container[str]
) -> list[Candidate]:
    """It runs no git, and so must judge by the message whether a commit only restyled.

    A merge stands for its branch, unless that is a single commit.
    """
    window = timeline.window

    @cache
    def candidate(age: int) -> Candidate | None:
        record = window.records[age]
        if ignored and _is_ignored(record.commit(), ignored):
            return None
        if window.sizes[age] > BULK and _STYLING.search(record.commit().subject):
            return None
        terms, commit = np.frombuffer(record.term_bytes, "<u4"), partial(_own, record)
        return Candidate(record.id, age, record.time, not record.parent, terms, commit)

    rows = np.flatnonzero(np.isin(timeline.nodes, [it.node for it in suspects]) & timeline.written)
    nodes, found = timeline.nodes[rows], {}
    for suspect in suspects:
        own, later = rows[nodes == suspect.node][:_MOST_PER_SUSPECT], 0
        for age, how in zip(timeline.ages[own].tolist(), timeline.hows[own].tolist(), strict=True):
            if one := candidate(age):
                one.touches.append(Touch(suspect, later, bool(how & How.ADDED.value)))
                found[age], later = one, later + 1
    return list(found.values())


def _is_ignored(commit: Commit, ignored: Container[str]) -> bool:
    merged = [other in ignored for other, _ in commit.merged]
    return commit.id in ignored or (bool(merged) and all(merged))


def _own(record: Record) -> Commit:
    commit = record.commit()
    if len(commit.merged) != 1:
        return commit
    ((merged, message),) = commit.merged
    return Commit(merged, commit.time, message)


def touches_of(
    suspect: Suspect, text: bytes, edits: Iterable[Edit], ignored: Container[str]
) -> Iterator[Touch]:
    """Newest first, without the edits that changed no code, or were undone. `text` is today's."""
    language = language_for(suspect.place.path)

    @cache
    def read(text: bytes) -> tuple[Code, Phrases]:
        code = code_of(text, language)
        return code, code.phrases()

    now = read(text)[1]
    unclaimed, later = now.copy(), 0
    for edit in edits:
        if later == _MOST_PER_SUSPECT:
            return
        old, old_phrases = read(edit.before.text if edit.before else b"")
        new, new_phrases = read(edit.after.text)
        added, removed = new_phrases - old_phrases, old_phrases - new_phrases
        is_undone = (added or removed) and all(now[it] == old_phrases[it] for it in added + removed)
        if is_undone or old.does_the_same(new) or edit.commit.step.commit in ignored:
            continue
        written = added & unclaimed
        unclaimed -= written
        words = frozenset(word for phrase in added + removed for word in phrase)
        share = written.total() / max(now.total(), 1)
        yield Touch(suspect, later, edit.before is None, edit, share, words)
        later += 1


def from_touches(
    touches: Sequence[Touch], read: Callable[[Iterable[str]], Mapping[str, Commit]]
) -> list[Candidate]:
    edits = [(touch, touch.edit) for touch in touches if touch.edit]
    commits = read({edit.commit.step.commit: None for _, edit in edits})
    found: dict[str, Candidate] = {}
    for touch, edit in edits:
        (name, parent), age, time = edit.commit
        if name not in found:
            terms = np.unique(tokenize(commits[name].message.encode()).terms)
            found[name] = Candidate(
                name, age, time, not parent, terms, partial(commits.__getitem__, name)
            )
        found[name].touches.append(touch)
    return list(found.values())
