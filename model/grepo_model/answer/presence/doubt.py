"""An answer whose scores allow for the fix being elsewhere, with a note if it probably is.

The network shares out its belief among the functions that it is shown, so some function scores
high whatever is asked.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from grepo_indexer.languages import Role
from grepo_model.answer.excerpts import SCORE_DIGITS
from grepo_model.answer.explain import LITTLE_TO_GO_ON, NOTHING_MATCHES, is_pointed_at
from grepo_model.answer.presence.chances import PROBABLY, chance
from grepo_model.answer.presence.columns import belonging, narrowing
from grepo_model.answer.presence.wording import wording
from grepo_model.issue.origin import is_from_here
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.results import FileResult, Localization, Result, SuspectCommit
from grepo_model.retrieval.selection import Selection
from grepo_model.signals.evidence import Evidence

NOT_HERE = "the fix is probably not in what was searched"
_OTHER_CODE = "too little of the issue is in this code. Check that this is the right repository"
_QUESTION = "this reads as a question, and the results are only the code nearest to it"
_FEW_KEYWORDS = 4

_Scored = TypeVar("_Scored", Result, FileResult, SuspectCommit)


class _Doubt(NamedTuple):
    chance: float  # That the fix is here all the same.
    cause: str


def with_doubt(found: Localization, request: Request, ranking: Ranking, root: Path) -> Localization:
    """A run shows where it went, so it is not doubted. The order stays as it is."""
    if request.run is not None or not found.results:
        return found
    doubts = list(_doubts(found, request, ranking, root))
    here = math.prod(doubt.chance for doubt in doubts)

    def scaled(items: tuple[_Scored, ...]) -> tuple[_Scored, ...]:
        return tuple(replace(it, score=round(it.score * here, SCORE_DIGITS)) for it in items)

    notes = found.notes
    if here < PROBABLY and not _is_explained(notes, min(doubts), ranking):
        others = (note for note in notes if note != LITTLE_TO_GO_ON)
        notes = (f"{NOT_HERE}: {min(doubts).cause}", *others)
    return replace(
        found,
        results=scaled(found.results),
        files=scaled(found.files),
        failures=tuple(replace(it, results=scaled(it.results)) for it in found.failures),
        commits=scaled(found.commits),
        notes=notes,
    )


def _is_explained(notes: tuple[str, ...], doubt: _Doubt, ranking: Ranking) -> bool:
    """A few vague words are better helped by more words than by another repository."""
    assert ranking.subgraph is not None
    is_short = len(ranking.subgraph.evidence.query.keywords) <= _FEW_KEYWORDS
    is_vague = is_short and doubt.cause == _OTHER_CODE and LITTLE_TO_GO_ON in notes
    return is_vague or any(note.startswith(NOTHING_MATCHES) for note in notes)


def _doubts(
    found: Localization, request: Request, ranking: Ranking, root: Path
) -> Iterator[_Doubt]:
    """Of the issue with its hints and without, the one that speaks more for this code counts."""
    views = [it.evidence for it in (ranking.subgraph, ranking.hinted) if it]
    if not views or is_pointed_at(found.results[0]):
        return
    issue = views[0].query.issue
    if not is_from_here(issue, bool(ranking.groups), root):
        yield _Doubt(chance("question", wording(issue)), _QUESTION)
        if not ranking.snapshot.unparsed:
            yield _Doubt(max(chance("project", belonging(it)) for it in views), _OTHER_CODE)
    if request.under or request.exclude or request.language:
        selection = Selection(root, request, ranking.snapshot)
        yield max(_of_narrowing(it, selection) for it in views)


def _of_narrowing(evidence: Evidence, selection: Selection) -> _Doubt:
    snapshot = evidence.corpus.snapshot
    left_out = evidence.corpus.functions & ~evidence.eligible
    if not selection.has_tests:
        left_out &= snapshot.roles != Role.TEST
    if not left_out.any():
        return _Doubt(1.0, "")
    path = snapshot.path(int(np.where(left_out, evidence.prior, -np.inf).argmax()))
    here = chance("folder", narrowing(evidence.prior, evidence.eligible, left_out))
    return _Doubt(here, f"{path} matches the issue, but {selection.why_not(path)}")
