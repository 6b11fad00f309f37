"""The answer of `localize_bug`."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from pathlib import Path

from grepo.mcp.answers.budget import MOST_TOKENS, Cut, clip
from grepo.mcp.answers.causes import MOST_NAMED, Cause, cause_lines, in_brief
from grepo.mcp.answers.commits import commit_lines, trimmed_commit
from grepo.operations.wording import count, short
from grepo_model.results import Localization, Result, ShortlistedFile, short_symbols

DEFAULT_TOP = 10
_LEADERS = 3  # The first few results, files and tests.
_BESIDE_CAUSES = 5  # So many results, and so many causes, come first if there are several causes.
_ROOT_TOKENS = 100


@dataclass(frozen=True, slots=True)
class BriefLocalization(Localization):
    failures: tuple[Cause, ...] = ()  # type: ignore[assignment]


class _Turn(IntEnum):
    """What is kept first. "Core" is the signature and the most relevant line."""

    LEADER_WITH_CORE = auto()
    LEADING_CAUSE = auto()  # With a test and a suspect.
    LEADING_CAUSE_SUSPECT = auto()
    TOP_WITH_CORE = auto()
    FIRST_COMMIT = auto()  # With one function.
    LEADING_REASON = auto()
    LOWER_CAUSE = auto()
    CAUSE_DETAIL = auto()
    TOP_AFTER_CAUSES = auto()
    LEADING_COMMIT = auto()
    SHORTLISTED = auto()
    FIRST_HUNK = auto()
    LEADING_FILE_OR_TEST = auto()
    TOP_REASON = auto()
    LEADING_DETAIL = auto()
    LOWER_RESULT = auto()
    LOWER_CORE = auto()
    SHORTLISTED_AFTER_LOWER = auto()
    DETAIL = auto()
    COMMIT_DETAIL = auto()


class RankingAnswer:
    def __init__(self, found: Localization, root: Path) -> None:
        self._found, self._root = found, clip(str(root), _ROOT_TOKENS)
        pieces = [*self._pieces(), *self._cause_pieces(), *self._shortlist_pieces()]
        pieces += self._commit_pieces()
        ordered = sorted(pieces, key=lambda piece: piece[0])
        self.pieces: Sequence[Hashable] = [key for _, key in ordered]
        self.essential = sum(turn <= _Turn.LEADING_REASON for turn, _ in ordered)

    def _pieces(self) -> Iterator[tuple[_Turn, Hashable]]:
        early = _BESIDE_CAUSES if len(self._found.failures) > 1 else DEFAULT_TOP
        for result in self._found.results:
            rank = result.rank
            if rank <= _LEADERS:
                reason, detail = _Turn.LEADING_REASON, _Turn.LEADING_DETAIL
            else:
                reason = _Turn.TOP_REASON if rank <= DEFAULT_TOP else _Turn.DETAIL
                detail = _Turn.DETAIL
            if rank <= _LEADERS:
                yield _Turn.LEADER_WITH_CORE, "results"
            elif rank <= DEFAULT_TOP:
                yield (_Turn.TOP_WITH_CORE if rank <= early else _Turn.TOP_AFTER_CAUSES), "results"
            else:
                yield _Turn.LOWER_RESULT, "results"
                yield _Turn.LOWER_CORE, ("core", rank)
            yield from ((detail, ("excerpt", rank)) for _ in result.excerpt[1:])
            for number in range(len(result.reasons)):
                yield (detail if number else reason), ("reasons", rank)
            yield from ((detail, ("companions", rank)) for _ in result.changes_with)
        for key, rows in (("tests", self._found.tests), ("files", self._found.files)):
            for number in range(len(rows)):
                yield (_Turn.LEADING_FILE_OR_TEST if number < _LEADERS else _Turn.DETAIL), key

    def _cause_pieces(self) -> Iterator[tuple[_Turn, Hashable]]:
        groups = self._found.failures
        for number, group in enumerate(groups):
            is_leading = number < _BESIDE_CAUSES
            yield (_Turn.LEADING_CAUSE if is_leading else _Turn.LOWER_CAUSE), "causes"
            turn = _Turn.LEADING_CAUSE_SUSPECT if is_leading else _Turn.CAUSE_DETAIL
            if len(groups) > 1:
                yield from ((turn, ("suspects", number)) for _ in group.results[1:MOST_NAMED])
            yield from ((_Turn.CAUSE_DETAIL, ("failed", number)) for _ in group.tests[1:MOST_NAMED])

    def _shortlist_pieces(self) -> Iterator[tuple[_Turn, Hashable]]:
        """Names have no ranks, so a file's are taken to lie evenly from its first to the end."""
        files, has_lower = self._found.shortlist, len(self._found.results) > DEFAULT_TOP
        turn = _Turn.SHORTLISTED_AFTER_LOWER if has_lower else _Turn.SHORTLISTED
        names = sorted(
            (number + (len(files) - number) * place / len(file.names), number)
            for number, file in enumerate(files)
            for place in range(len(file.names))
        )
        return ((turn, ("shortlist", number)) for _, number in names)

    def _commit_pieces(self) -> Iterator[tuple[_Turn, Hashable]]:
        """Those that are not worth showing only fill any room that is left."""
        for number, commit in enumerate(self._found.commits):
            is_leading = self._found.show_commits and number < _LEADERS
            leading = _Turn.LEADING_COMMIT if number else _Turn.FIRST_COMMIT
            yield (leading if is_leading else _Turn.COMMIT_DETAIL), "commits"
            yield from ((_Turn.COMMIT_DETAIL, ("changed", number)) for _ in commit.functions[1:])
            for place, _ in enumerate(commit.hunks):
                yield (
                    _Turn.COMMIT_DETAIL if number or place else _Turn.FIRST_HUNK,
                    ("hunks", number),
                )

    def trim(self, cut: Cut) -> BriefLocalization:
        found = self._found
        whole = found.results[: cut.kept["results"]]
        results = tuple(_trimmed(result, cut) for result in whole)
        files = tuple(replace(f, path=cut.name(f.path)) for f in found.files[: cut.kept["files"]])
        tests = tuple(
            replace(t, path=cut.name(t.path), name=cut.name(t.name), command=cut.name(t.command))
            for t in found.tests[: cut.kept["tests"]]
        )
        causes = tuple(
            in_brief(group, 1 + cut.kept["failed", number], 1 + cut.kept["suspects", number], cut)
            for number, group in enumerate(found.failures[: cut.kept["causes"]])
        )
        shortlist = tuple(
            ShortlistedFile(cut.name(file.path), tuple(map(cut.name, file.names[:kept])))
            for number, file in enumerate(found.shortlist)
            if (kept := cut.kept["shortlist", number])
        )
        commits = tuple(
            trimmed_commit(commit, 1 + cut.kept["changed", number], cut.kept["hunks", number], cut)
            for number, commit in enumerate(found.commits[: cut.kept["commits"]])
        )
        due = found.commits if found.show_commits else ()
        pairs = list(zip(whole, results, strict=True))
        lost = {
            "cause": len(found.failures) - len(causes),
            "lower result": len(found.results) - len(results),
            "shortlist name": _names(found.shortlist) - _names(shortlist),
            "commit": len(due[len(commits) :]),
            "hunk": sum(len(it.hunks[cut.kept["hunks", at] :]) for at, it in enumerate(due)),
            "signature": sum(bool(was.signature and not now.signature) for was, now in pairs),
            "excerpt line": sum(len(was.excerpt) - len(now.excerpt) for was, now in pairs),
            "reason": sum(len(was.reasons) - len(now.reasons) for was, now in pairs),
            "companion": sum(len(was.changes_with) - len(now.changes_with) for was, now in pairs),
            "test": len(found.tests) - len(tests),
            "file": len(found.files) - len(files),
        }
        remedy = (
            "pass `detailed` for more"
            if cut.tokens < MOST_TOKENS
            else "lower `top`, narrow the search with `under`, or run `grepo localize --json`"
        )
        losses = [count(number, noun) for noun, number in lost.items() if number]
        notes = cut.notes(found.notes, losses, remedy)
        parts = results, files, tests, notes, causes, shortlist, commits
        return BriefLocalization(found.commit, *parts, found.show_commits)

    def lines(self, trimmed: BriefLocalization) -> list[str]:
        commit = f", commit {short(trimmed.commit)}" if trimmed.commit else ""
        lines = [f"{'Suspects' if trimmed.results else 'No suspects'} in {self._root}{commit}"]
        lines += cause_lines(trimmed.failures, len(self._found.failures))
        for result in trimmed.results:
            symbol = f"{result.path}::{result.name}".removesuffix("::")
            extent = f"lines {result.start_line}-{result.end_line}, score {result.score:.3f}"
            kind = "file, " if result.kind == "file" else ""
            lines += ["", f"{result.rank}. {symbol} ({kind}{extent})"]
            lines += [result.signature] if result.signature else []
            lines += [f"{line.line}| {line.text}" for line in result.excerpt]
            if result.reasons:
                lines.append("Why: " + "; ".join(reason.text for reason in result.reasons))
            if others := short_symbols(result.changes_with, result.path):
                lines.append("Likely changes with: " + ", ".join(others))
        lines.append("")
        if trimmed.show_commits:
            lines += [*commit_lines(trimmed.commits, len(self._found.commits)), ""]
        if trimmed.shortlist:
            lines.append("Shortlist, the next likeliest:")
            lines += [f"- {file.path}: {', '.join(file.names)}" for file in trimmed.shortlist]
        if trimmed.files:
            lines.append("Files: " + ", ".join(f"{f.path} ({f.score:.3f})" for f in trimmed.files))
        lines += [f"Related test: {test.command}" for test in trimmed.tests]
        return lines


def _names(shortlist: Sequence[ShortlistedFile]) -> int:
    return sum(len(file.names) for file in shortlist)


def _trimmed(result: Result, cut: Cut) -> Result:
    core = 1 if result.rank <= DEFAULT_TOP else cut.kept["core", result.rank]
    texts = {line.line: line for line in result.excerpt}
    best = [number for number in result.focus_lines if number in texts]
    lines = [texts[number] for number in sorted(best[: core + cut.kept["excerpt", result.rank]])]
    reasons = result.reasons[: cut.kept["reasons", result.rank]]
    return replace(
        result,
        path=cut.name(result.path),
        name=cut.name(result.name),
        signature=cut.line(result.signature) if core else "",
        excerpt=tuple(replace(line, text=cut.line(line.text)) for line in lines),
        reasons=tuple(replace(reason, text=cut.line(reason.text)) for reason in reasons),
        changes_with=tuple(
            map(cut.name, result.changes_with[: cut.kept["companions", result.rank]])
        ),
    )
