"""Every issue of a backlog, put to one warm engine."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from grepo.engine import Engine
from grepo.integrations.github.links import find_link
from grepo.triage.backlog.rows import Backlog, BadRow, Id, Issue
from grepo.triage.duplicates import Duplicates
from grepo.triage.findings import Finding, Findings, Suspect, is_sure
from grepo.triage.owners import Owners
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_model.issue.failures import as_log
from grepo_model.request import Request
from grepo_model.results import Localization

_KEPT_SUSPECTS = 3


class BatchEngine(Engine):
    """Like a server's, it asks git only after a change. Unlike it, it starts no worker.

    So every issue waits for history and embeddings, and gets what `grepo localize` would give.
    """

    def _open(self, index: Index) -> None:
        super()._open(index)
        index.lister.watch(lambda: None)

    def close(self) -> None:
        self._index.lister.unwatch()
        super().close()


@dataclass(frozen=True, slots=True)
class Answered:
    finding: Finding
    answer: Localization


def record_of(outcome: Answered | BadRow) -> dict[str, Any]:
    """A line of `--json`."""
    if isinstance(outcome, BadRow):
        return {"id": outcome.id, "error": f"{outcome.place}: {outcome.problem}", "results": []}
    finding = outcome.finding
    return {
        "id": finding.issue.id,
        "title": finding.issue.title,
        "url": finding.issue.url,
        "sure": finding.is_sure,
        "owners": finding.owners,
        "duplicate_of": finding.original and finding.original.issue.id,
        **outcome.answer.to_dict(),
    }


class Triage:
    """`asked` has the options of every search. Its own issue is not used."""

    def __init__(
        self, engine: Engine, backlog: Backlog, asked: Request, outputs: Iterable[Path] = ()
    ) -> None:
        self.backlog, self.repository = backlog, engine.repository
        self.findings = Findings()
        # A branch may move meanwhile.
        at = self.repository.resolve(asked.at) if asked.at is not None else None
        at = at or (self.repository.resolve("HEAD") if self.repository.bare else None)
        self.is_of_worktree = at is None
        self.owners = Owners.read(self.repository, at)
        quoting = {*backlog.paths, *outputs}
        own = _globs(self.repository.root, sorted(quoting))
        self._engine, self._asked = engine, replace(asked, at=at, exclude=(*asked.exclude, *own))
        self._duplicates = Duplicates(row for row in backlog.rows if isinstance(row, Issue))
        self._firsts: dict[tuple[Id, str], Issue] = {}

    def outcomes(self, indexing: Progress = silent) -> Iterator[Answered | BadRow]:
        """One for each row, in order. `indexing` is called only before the first answer."""
        for row in self.backlog.rows:
            progress = silent if self.findings.answered else indexing
            outcome = row if isinstance(row, BadRow) else self._answer(row, progress)
            if isinstance(outcome, BadRow):
                self.findings.bad_rows.append(outcome)
            else:
                self.findings.answered.append(outcome.finding)
                self.findings.commit = outcome.answer.commit
            yield outcome

    def _answer(self, issue: Issue, progress: Progress) -> Answered | BadRow:
        if (first := self._firsts.setdefault((issue.id, issue.text), issue)) is not issue:
            return BadRow(issue.id, issue.place, f"the same row was read before, at {first.place}")
        if self._is_link(issue.text):
            return BadRow(issue.id, issue.place, "it is only a link: give its title and text")
        try:
            request = replace(self._asked, issue=issue.text)
            as_log(issue.text)  # It refuses a report of tests that all passed.
        except InputError as error:
            return BadRow(issue.id, issue.place, str(error))
        try:
            answer = self._engine.localize(request, progress)
        except (GrepoError, OSError):  # The repository's or an option's fault, and so every row's.
            raise
        except Exception as error:
            if os.environ.get("GREPO_DEBUG"):
                raise
            problem = f"unexpected {error!r}: set GREPO_DEBUG=1 to see where it arose"
            return BadRow(issue.id, issue.place, problem)
        return Answered(self._finding(issue, answer), answer)

    def _is_link(self, text: str) -> bool:
        """The engine would fetch it, from whichever host the reporter chose."""
        try:
            return len(text.split(maxsplit=1)) == 1 and bool(find_link(text, self.repository))
        except InputError:
            return True

    def _finding(self, issue: Issue, answer: Localization) -> Finding:
        answered, sure = self.findings.answered, is_sure(answer)
        original = self._duplicates.add(issue, answer.results)
        return Finding(
            number=len(answered),
            issue=issue,
            suspects=tuple(map(Suspect.of, answer.results[:_KEPT_SUSPECTS])),
            is_sure=sure,
            owners=self.owners.of(answer.results[0].path) if sure else (),
            original=None if original is None else answered[original],
            notes=answer.notes,
        )


def _globs(root: Path, paths: Iterable[Path]) -> list[str]:
    """For those in the repository. A file that quotes every issue would be a suspect in each."""
    inside = (path for path in map(Path.resolve, paths) if root in path.parents)
    return [
        "/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", it.relative_to(root).as_posix()) for it in inside
    ]
