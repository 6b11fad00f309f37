"""A ranking as the user gets it: results, reasons, focus lines and notes."""

from dataclasses import replace
from typing import Literal

from grepo_indexer.index import Index
from grepo_indexer.languages.parsed import Kind
from grepo_model.answer.companions import companions
from grepo_model.answer.excerpts import FOCUS_LINES, SCORE_DIGITS, cut, excerpt_of
from grepo_model.answer.hints import reasons_for, unknown_entities
from grepo_model.answer.lines.focus import Focus
from grepo_model.answer.run_reasons import run_reason
from grepo_model.answer.shortlist import shortlist
from grepo_model.answer.text_files.results import FileSearch, merged
from grepo_model.answer.unsearched import skipped_note, text_notes, unsearched_notes, why_nothing
from grepo_model.ranking.ranked import Ranking
from grepo_model.request import Request
from grepo_model.results import (
    FailureGroup,
    FileResult,
    Localization,
    Reason,
    RelatedTest,
    Result,
)
from grepo_model.retrieval.locating.sources import Sources
from grepo_model.retrieval.selection import Selection
from grepo_model.signals.evidence import Evidence
from grepo_model.signals.regression_wording import of_recent_work

NOTHING_MATCHES = "nothing in the issue matches this code"
LITTLE_TO_GO_ON = (
    "the issue gives little to go on: add a traceback, the exact message, "
    "or the names of what you called"
)
_FOR_EACH_GROUP = 5
_LONGEST_SIGNATURE = 300
_DOUBTFUL = 0.25  # For the best score.
_FEWEST_KEYWORDS = 3  # With fewer, one rare word can make a chance match look sure.
_DIRECT = frozenset(["traceback", "mention", "message"])
_KINDS: dict[int, Literal["function", "class", "module"]] = {
    Kind.FUNCTION: "function",
    Kind.CLASS: "class",
    Kind.MODULE: "module",
}
_FROM_ISSUE = ("all_commit", "cited_commit")  # The rest of history holds whatever the issue says.


def explain(
    index: Index, request: Request, ranking: Ranking, texts: FileSearch | None = None
) -> Localization:
    """With `texts`, text files may be results too."""
    snapshot, subgraph = ranking.snapshot, ranking.subgraph
    notes, selection = list(ranking.notes), Selection(index.repository.root, request, snapshot)
    if snapshot.unparsed:
        notes.append(
            f"indexing is not done: searched the {len(snapshot.paths):,} files that it has read, "
            f"likeliest first, and not the other {snapshot.unparsed:,}. Ask again later"
        )
    passed_over = text_notes(texts.files, texts.query, selection) if texts else []
    if subgraph is None:
        assert not len(ranking.nodes), "this ranker gives no evidence"
        results = merged((), texts.results((), request.top) if texts else (), request.top)
        notes += skipped_note(snapshot) + passed_over
        notes += [] if results else [why_nothing(snapshot, selection, request)]
        files = _files(ranking, [], results, 0)
        return Localization(snapshot.listing.commit, results, files, (), tuple(notes))

    best = ranking.best(request.top)
    top = [node for node, _ in best]
    evidence, with_hints = subgraph.evidence, (ranking.hinted or subgraph).evidence
    unsearched = unsearched_notes(with_hints, selection, has_failures=bool(ranking.groups))
    unsearched += passed_over
    notes += unsearched + skipped_note(snapshot, besides=unsearched)
    notes += unknown_entities(evidence.corpus, request.entities, texts.files if texts else None)
    notes += [note for signal in evidence.signals.values() for note in signal.notes(top)]
    evidence.sources.load(map(snapshot.path, top))
    groups = [*(group.ranking for group in ranking.groups), ranking]
    results = _results(ranking, groups, best, evidence.sources)
    results, share = _with_text_files(results, ranking, texts, request.top)
    kinds = {reason.kind for result in results for reason in result.reasons}
    is_terse = len(with_hints.query.keywords) < _FEWEST_KEYWORDS
    if request.run is not None:
        notes += request.run.notes + _stale_notes(ranking)
        if "run" not in kinds and not request.run.notes:
            notes.append("none of these ran in the failure, so they are guesses from its words")
    elif not results:
        notes.append(f"{NOTHING_MATCHES}, and this model does not guess")
    elif kinds <= {"history"} and not _is_matched(ranking, top):
        notes.append(f"{NOTHING_MATCHES}, so these are guesses")
    elif not unsearched and (_is_doubtful(results[0]) or (is_terse and not kinds & _DIRECT)):
        notes.append(LITTLE_TO_GO_ON)
    files = _files(ranking, best, results, share)
    each, failures = min(request.top, _FOR_EACH_GROUP), []
    for failed, message, own in ranking.groups:
        suspects = _results(ranking, [own], own.best(each), evidence.sources)
        suspects, _ = _with_text_files(suspects, own, texts, each)
        failures.append(FailureGroup(failed, message, suspects))
    tests = _tests(evidence) if ranking.has_issue else ()
    commit, further = snapshot.listing.commit, shortlist(ranking, results)
    return Localization(commit, results, files, tests, tuple(notes), tuple(failures), further)


def _is_doubtful(first: Result) -> bool:
    """A file that the issue names or quotes may score low, and more words would not help."""
    return first.score < _DOUBTFUL and not is_pointed_at(first)


def is_pointed_at(result: Result) -> bool:
    """Whether it is a text file that the issue names or quotes."""
    return result.kind == "file" and any(it.kind in _DIRECT for it in result.reasons)


def _is_matched(ranking: Ranking, top: list[int]) -> bool:
    """Whether anything in the issue speaks for one of them, be it too little for a reason."""
    assert ranking.subgraph is not None
    own = ranking.subgraph.evidence
    pointers = (ranking.subgraph.standing - own.prior, *(own.columns[name] for name in _FROM_ISSUE))
    subgraphs = filter(None, (ranking.subgraph, ranking.hinted, *ranking.others))
    words = (it.evidence.columns["all_body"] for it in subgraphs)
    return any(values[top].any() for values in (*pointers, *words))


def _with_text_files(
    results: tuple[Result, ...], ranking: Ranking, texts: FileSearch | None, top: int
) -> tuple[tuple[Result, ...], float]:
    """By the issue's words and its failures' own. Each of several causes keeps its first place.

    The scores of code assume that the fix is in code. If the issue points at none, and does point
    at a text file, they are multiplied by the chance that it is not there. What the last of them
    was multiplied by is returned too.
    """
    if texts is None:
        return results, 1
    own = [group.ranking for group in ranking.groups[:_FOR_EACH_GROUP]]
    if not own and ranking.subgraph and ranking.subgraph.evidence.query.issue != texts.query.issue:
        queries = [ranking.subgraph.evidence.query]
    else:
        queries = [texts.query, *(it.subgraph.evidence.query for it in own if it.subgraph)]
    leaders = {node for group in ranking.groups for node in group.ranking.nodes[:1].tolist()}
    kept = len(leaders) if len(ranking.groups) > 1 else 0
    nodes = [node for node, _ in ranking.best(top)]
    vacant = 0  # Places at the end that only fill the list, as in a small repository.
    while ranking.subgraph and vacant < min(len(results) - kept, top // 3):
        if results[-1 - vacant].reasons or _is_matched(ranking, [nodes[-1 - vacant]]):
            break
        vacant += 1
    files, share = texts.results(results, top + vacant, queries)[:top], 1.0
    kinds = {reason.kind for result in results for reason in result.reasons}
    if files and kinds.isdisjoint({*_DIRECT, "run"}):
        share -= files[0].score
        # Guesses may all score alike, and high, so up to a third of them make room.
        results = results[: max(top - min(len(files), top // 3), kept)]
        results = _scaled(results, share)
    for file in files:
        # However little matches, some function comes first. Without a reason, it yields to a file.
        start = behind = kept + sum(it.score >= file.score for it in results[kept:])
        while start > kept and not results[start - 1].reasons:
            start -= 1
        if start < behind and results[start].score:
            factor = file.score * (1 - file.score) / results[start].score
            results, share = results[:start] + _scaled(results[start:], factor), share * factor
    return merged(results, files, top, kept), share


def _scaled(results: tuple[Result, ...], factor: float) -> tuple[Result, ...]:
    return tuple(replace(it, score=round(it.score * factor, SCORE_DIGITS)) for it in results)


def _stale_notes(ranking: Ranking) -> list[str]:
    changed = sorted(ranking.executions[0].executions.changed)
    others = f" and {len(changed) - 1} more" if len(changed) > 1 else ""
    return [f"{path}{others} changed after the run: run it again" for path in changed[:1]]


def _results(
    whole: Ranking, groups: list[Ranking], best: list[tuple[int, float]], sources: Sources
) -> tuple[Result, ...]:
    """Each is explained by the group of failures that suspects it most."""

    def score_in(group: Ranking, node: int) -> float:
        return float(group.scores[group.nodes == node].max(initial=group.containers.get(node, 0)))

    focusing = Focus()
    return tuple(
        _result(
            replace(max(groups, key=lambda it: score_in(it, node)), history=whole.history),
            sources,
            focusing,
            rank,
            node,
            score,
        )
        for rank, (node, score) in enumerate(best, 1)
    )


def _files(
    ranking: Ranking, best: list[tuple[int, float]], results: tuple[Result, ...], share: float
) -> tuple[FileResult, ...]:
    """Those of the results. Each is edited unless none of its nodes is."""
    path_of = ranking.snapshot.path
    spared = {it.path: 1 - it.score if it.kind == "file" else 1.0 for it in results}
    scores = dict(zip(ranking.nodes.tolist(), ranking.scores.tolist(), strict=True)) | dict(best)
    shown = {(it.path, it.name): it.score for it in results} if share < 1 else {}
    for node, score in scores.items():
        if (path := path_of(node)) in spared:
            spared[path] *= 1 - shown.get((path, ranking.snapshot.names[node]), score * share)
    ordered = sorted(spared, key=spared.__getitem__)
    return tuple(FileResult(path, round(1 - spared[path], SCORE_DIGITS)) for path in ordered)


def _tests(evidence: Evidence) -> tuple[RelatedTest, ...]:
    if evidence.suite is None:
        return ()
    suite = evidence.suite.files.snapshot
    return tuple(
        RelatedTest(
            suite.path(node),
            suite.names[node],
            suite.span(node)[0],
            evidence.suite.command(node),
        )
        for node, _ in evidence.suite.shown(evidence.tests)
    )


def _reasons(ranking: Ranking, node: int) -> tuple[Reason, ...]:
    reasons = reasons_for(ranking, node)
    if not ranking.executions:
        return reasons
    ran = run_reason(ranking.executions, node)
    changed = ran and ranking.history and of_recent_work(ranking.history, node)
    if not ranking.has_issue and ran:  # The rest would only repeat the test's own words.
        reasons = tuple(it for it in reasons if it.kind == "message" or "changed since" in it.text)
    if changed:
        reasons = (Reason("history", changed), *(it for it in reasons if it.kind != "history"))
    return (ran, *reasons) if ran else reasons


def _result(
    ranking: Ranking, sources: Sources, focusing: Focus, rank: int, node: int, score: float
) -> Result:
    snapshot = ranking.snapshot
    kind, language = _KINDS[snapshot.kinds[node]], snapshot.language(node)
    source, lines = sources.of_file(snapshot.path(node)), sources.of_node(node)
    pointed = focusing.lines(ranking, node, lines)
    first, last = snapshot.span(node, pointed)
    inside = [line for line in pointed if first <= line <= last]
    focus = tuple(dict.fromkeys(inside or [first]))[:FOCUS_LINES]
    own = source[first - 1 : last]
    signature = "" if kind == "module" else language.signature(own, on_one_line=True)
    return Result(
        rank=rank,
        path=snapshot.path(node),
        name=snapshot.names[node],
        kind=kind,
        start_line=first,
        end_line=last,
        focus_lines=focus,
        score=round(score, SCORE_DIGITS),
        reasons=_reasons(ranking, node),
        signature=cut(signature, _LONGEST_SIGNATURE),
        excerpt=excerpt_of({number: lines[number] for number in lines.keys() & focus}),
        changes_with=tuple(map(snapshot.symbol, companions(ranking, node))),
        language=language.name_of(snapshot.files[int(snapshot.file_of[node])]),
    )
