"""How much of each result is shown, in a terminal and in Markdown alike."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grepo.formats.essentials import WORTH_READING, strongest_reasons
from grepo.formats.snippets import SnippetLine, Snippets
from grepo_indexer.git.repository import Repository
from grepo_model.results import Localization, Reason, Result, short_symbols

LEADERS = 3


class Entry(NamedTuple):
    result: Result
    is_leader: bool
    code: list[SnippetLine]
    reasons: list[Reason]
    companions: list[str]


class Entries:
    """A leader has its code, two reasons and its companions, and the rest one reason each.

    With `explain`, each has everything.
    """

    def __init__(
        self, found: Localization, repository: Repository, at: str | None, explain: bool
    ) -> None:
        # None if the code is the working tree's.
        self.commit = found.commit if at is not None or repository.bare else None
        self._snippets, self._explain = Snippets(repository, self.commit), explain

    def of(self, results: Sequence[Result], most_leaders: int) -> Iterator[Entry]:
        leaders = max(sum(it.score >= WORTH_READING for it in results[:most_leaders]), 1)
        for at, result in enumerate(results):
            if self._explain or at < leaders:
                code = self._snippets.of(result, is_first=at == 0)
                reasons = strongest_reasons(result, len(result.reasons) if self._explain else 2)
                companions = short_symbols(result.changes_with, result.path)
                yield Entry(result, True, code, reasons, companions)
            else:
                yield Entry(result, False, [], strongest_reasons(result, 1), [])
