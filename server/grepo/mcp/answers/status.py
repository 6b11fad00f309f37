"""The answer of `index_status`."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice, zip_longest

from grepo.mcp.answers.budget import Cut
from grepo.operations.replies import Status, TraceStatus
from grepo.operations.wording import by_language, count, short


@dataclass(frozen=True, slots=True)
class IndexStatus(Status):
    indexing: str | None  # What this server is doing to it now: "Parsing: 400 of 9,000".
    notes: tuple[str, ...]


class StatusAnswer:
    def __init__(self, status: Status, indexing: str | None, notes: Sequence[str]) -> None:
        if indexing:
            notes = ["indexing is under way, and calls answer from what is done", *notes]
        elif status.state != "current":
            notes = ["the next `localize_bug` brings the index up to date by itself", *notes]
        values = {field.name: getattr(status, field.name) for field in fields(status)}
        self._status = IndexStatus(**values, indexing=indexing, notes=tuple(notes))
        self.essential = 0
        in_turns = zip_longest(
            ["skipped"] * len(status.skipped), ["syntax_errors"] * len(status.syntax_errors)
        )
        self.pieces: Sequence[Hashable] = [key for pair in in_turns for key in pair if key]

    def trim(self, cut: Cut) -> IndexStatus:
        status = self._status
        skipped = islice(status.skipped.items(), cut.kept["skipped"])
        broken = status.syntax_errors[: cut.kept["syntax_errors"]]
        trimmed = replace(
            status,
            repository=cut.name(status.repository),
            index=cut.name(status.index),
            model=cut.name(status.model),
            skipped={cut.name(path): why for path, why in skipped},
            syntax_errors=tuple(map(cut.name, broken)),
        )
        lost = {
            "skipped file": len(status.skipped) - len(trimmed.skipped),
            "syntax error": len(status.syntax_errors) - len(broken),
        }
        losses = [count(number, noun) for noun, number in lost.items() if number]
        remedy = "`grepo status --json` lists them all"
        return replace(trimmed, notes=cut.notes(status.notes, losses, remedy))

    def lines(self, trimmed: IndexStatus) -> list[str]:
        commit = f", commit {short(trimmed.commit)}" if trimmed.commit else ""
        adapted = f" (adapted at {short(trimmed.adapted_at)})" if trimmed.adapted_at else ""
        return [
            f"The index of {trimmed.repository}{commit} is {trimmed.state}.",
            *([f"Now: {trimmed.indexing}"] if trimmed.indexing else []),
            f"Parsed: {count(trimmed.files, 'file')}, {count(trimmed.functions, 'function')}",
            f"Source files: {by_language(trimmed.languages) or 'none'}",
            f"Text files: {by_language(trimmed.text_files) or 'none'}",
            f"Pending: {count(trimmed.pending_files, 'file')}",
            f"History: {trimmed.indexed_commits:,} of {count(trimmed.commits, 'commit')}",
            f"Resolved by Jedi: {count(trimmed.precise_files, 'file')}",
            f"Model: {trimmed.model}{adapted}",
            *([_traces(trimmed.traces)] if trimmed.traces else []),
            *(f"Skipped: {path} ({why})" for path, why in trimmed.skipped.items()),
            *(f"Syntax error, still searched: {path}" for path in trimmed.syntax_errors),
        ]


def _traces(traces: TraceStatus) -> str:
    return (
        f"Traced: {count(traces.tests, 'test')} ({traces.failing:,} failing), "
        f"{count(traces.days_old, 'day')} ago; {traces.changed_functions:,} of their "
        f"{count(traces.functions, 'function')} changed or gone since"
    )
