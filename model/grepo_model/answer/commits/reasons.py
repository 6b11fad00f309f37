"""History alone cannot tell an edit from a reformatting, nor look into a merge. Diffs can."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from grepo_indexer.git.repository import Repository
from grepo_indexer.history.blame.code import code_of
from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.languages import MAX_FILE_BYTES, language_for
from grepo_model.answer.commits.candidates import Candidate
from grepo_model.results import Reason, Result
from grepo_model.retrieval.past.changes_since import ChangesSince
from grepo_model.signals.regression_wording import changed_in, changed_since


class RegressionReasons:
    """For the suspects whose diffs were read. `texts` has their code as it is now."""

    def __init__(
        self,
        repository: Repository,
        good: ChangesSince,
        texts: Mapping[Place, bytes],
        ranked: Sequence[tuple[Candidate, float]],
    ) -> None:
        self._repository, self._good, self._texts = repository, good, texts
        self._since = [one for one, _ in ranked if good.is_between(np.array(one.age))]

    def corrected(self, result: Result) -> Result:
        place, start = Place(result.path, result.name), changed_since(self._good)
        old = next((it for it in result.reasons if it.text.startswith(start)), None)
        if old is None or place not in self._texts:
            return result
        if own := [it for it in self._since if any(place == t.suspect.place for t in it.touches)]:
            text = changed_in(self._good, own[0].commit(), len(own))
        elif self._is_only_restyled(place):
            text = f"{start}, but only in formatting, comments or types"
        else:
            return result
        reasons = (Reason(it.kind, text) if it is old else it for it in result.reasons)
        return replace(result, reasons=tuple(reasons))

    @cached_property
    def _good_blobs(self) -> dict[str, str]:
        return self._repository.tree(self._good.revision.commit)

    def _is_only_restyled(self, place: Place) -> bool:
        """Against the good revision itself, which may have a fix that this line never got."""
        blob, language = self._good_blobs.get(place.path), language_for(place.path)
        with self._repository.blobs() as blobs:
            data = blobs.read(blob, MAX_FILE_BYTES) if blob else None
        earlier = language.outline(language.normalize(data or b""))
        if place.name not in earlier.texts:
            return False
        then, now = (code_of(it, language) for it in (earlier.text(place.name), self._texts[place]))
        return then.does_the_same(now)
