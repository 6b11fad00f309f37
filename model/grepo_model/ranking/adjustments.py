"""All that changes a score outside the network. `benchmarks/adjustments.py` measures each."""

import re
from collections.abc import Callable, Collection, Iterable
from enum import Flag, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import Role, module_of
from grepo_model.issue.reader import Part
from grepo_model.retrieval.graph.subgraph import best_nodes
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.retrieval.past.recent_work import RecentWork
from grepo_model.signals.evidence import SIGNALS, Evidence
from grepo_model.signals.mentions.variables import Variables
from grepo_model.signals.suite.traced import TracedTests
from grepo_model.signals.wording.messages import Messages

# How much likelier the fault is among the functions changed since a good revision, all together,
# than among the rest.
_ODDS_IF_CHANGED = 4.0
_ABOUT_EXAMPLES = re.compile(r"\b(?:example|benchmark|tutorial|script|demo|notebook)", re.I)
_POINTERS = ("frame_file", "file_named", "line_named", "named_with_owner")
_CLEARLY = 0.7
_LOWERING = 2.0
_TEST_SUPPORT = re.compile(r"(?:^|/)test(?:ing|_?utils?)?(?:/|$)")
_SUPPORT_LOWERING = 2.3
_SEAT = 6  # The rank whose logit a message's only holder gets.
_MOST_SEATS = 2
_ISSUE_BESIDE_TEST, _ISSUE_BESIDE_SCRIPT = 0.25, 0.6
READ_FOR_MEANING = 40  # The leading functions.


class Step(Flag):
    """Which scores are adjusted."""

    CUT = auto()  # The prior, as it chooses the functions that the network sees.
    FUNCTIONS = auto()  # The network's logits for those.
    CONTAINERS = auto()  # Its logits for classes and modules.


class Adjustment(NamedTuple):
    name: str
    steps: Step
    apply: Callable[[Evidence, Ints, Floats], Floats]  # From nodes and their scores, to new scores.


def adjustments_for(unread: Collection[str] = ()) -> tuple[Adjustment, ...]:
    """In the order in which they apply, for a network that does not read the `unread` columns."""
    both, logits = Step.CUT | Step.FUNCTIONS, Step.FUNCTIONS | Step.CONTAINERS
    return (
        GOOD_REVISION,
        Adjustment("recent work", both, _recently_changed),
        Adjustment("only a trace leads there", both, _only_traced),
        Adjustment("unread columns", Step.FUNCTIONS, partial(_as_in_prior, unread)),
        Adjustment("vendored code", logits, partial(_lowered, Role.VENDORED)),
        Adjustment("examples and scripts", logits, partial(_lowered, Role.AUXILIARY)),
        Adjustment("named variable", Step.CONTAINERS, _named_variable),
        MEANING,
        Adjustment("only holder of a message", Step.FUNCTIONS, _seated),
    )


def adjust(
    adjustments: Iterable[Adjustment], step: Step, evidence: Evidence, nodes: Ints, scores: Floats
) -> Floats:
    for adjustment in adjustments:
        if step in adjustment.steps:
            scores = adjustment.apply(evidence, nodes, scores)
    return scores


def _changed_since(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    """The fewer functions have changed since a revision without the bug, the more each gains."""
    good = evidence.history.given
    if not good or not (suspects := good.changed | good.unsure):
        return scores
    share = len(suspects) / evidence.corpus.function_count
    gain = np.log1p(_ODDS_IF_CHANGED / share)
    return np.asarray(scores + gain * np.isin(nodes, list(suspects)))


GOOD_REVISION = Adjustment("--good", Step.CUT | Step.FUNCTIONS, _changed_since)


def _recently_changed(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    return scores + evidence.history.recent.gains(nodes, range(len(evidence.corpus.snapshot)))


def with_issue(logits: Floats, of_issue: Floats, is_script: bool) -> Floats:
    """For the network of runs: "issue beside a run". Both are logits, and this is their mean.

    The network learned mostly from titles and commit messages, and so makes too little of a whole
    issue. A script does not even say which of its statements went wrong.
    """
    weight = _ISSUE_BESIDE_SCRIPT if is_script else _ISSUE_BESIDE_TEST
    return (1 - weight) * logits + weight * of_issue


def below_test_support(snapshot: Snapshot, nodes: Ints, logits: Floats) -> Floats:
    """For the network of runs. A project's own assertions raise for faults that lie elsewhere."""
    is_support = [bool(_TEST_SUPPORT.search(module_of(snapshot.path(it)))) for it in nodes.tolist()]
    return np.asarray(logits - _SUPPORT_LOWERING * np.array(is_support))


def after_run(history: QueryHistory, nodes: Ints, logits: Floats, ran: Collection[int]) -> Floats:
    """For the network of runs: "--good" and "recent work", among the functions that ran."""
    if good := history.given:
        changed = RecentWork(good.changed | good.unsure)
        return logits + changed.gains(nodes, ran)
    return logits + history.recent.gains(nodes, ran)


def _only_traced(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    return scores + evidence.signal(TracedTests).only_lead[nodes]


def _as_in_prior(
    unread: Collection[str], evidence: Evidence, nodes: Ints, scores: Floats
) -> Floats:
    """So an encoder counts for a network that was trained without one."""
    for kind in SIGNALS:
        for name, weight in kind.PRIOR_WEIGHTS.items():
            if name in unread:
                scores = scores + weight * evidence.columns.at(name, nodes)
    return scores


def _lowered(role: Role, evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    """Such code uses an API as its issues do, and so matches them too well, unless it is meant."""
    queries, column = evidence.query.queries, partial(evidence.columns.at, nodes=nodes)
    if any(_ABOUT_EXAMPLES.search(queries.get(part, "")) for part in (Part.TITLE, Part.HINT)):
        return scores
    is_meant = np.max([column(name) for name in _POINTERS], axis=0) >= _CLEARLY
    is_meant |= column("named_in_title") * column("named_alone") >= _CLEARLY
    if role is Role.AUXILIARY:  # A library's message is mostly the caller's fault.
        is_meant |= np.isin(nodes, list(evidence.signal(Messages).sole_holders))
    has_role = evidence.corpus.snapshot.roles[nodes] == role
    return np.asarray(scores - _LOWERING * (has_role & ~is_meant))


def _named_variable(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    """Without it, an issue that names a table and its file gets only the table's readers."""
    strengths = evidence.signal(Variables).strengths
    return np.asarray(scores + np.array([strengths.get(node, 0) for node in nodes.tolist()]))


def _near_in_meaning(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    """With `thorough`. None falls below those that were not read, and so off the shortlist."""
    if evidence.lifts is None:
        return scores
    leaders = best_nodes(scores, np.isfinite(scores), READ_FOR_MEANING)
    found = evidence.lifts(evidence.sources, nodes[leaders]) if len(leaders) > 1 else None
    if found is None:
        return scores
    adjusted = scores.copy()
    unread = np.delete(scores, leaders).max(initial=-np.inf)
    adjusted[leaders] = np.maximum(scores[leaders] + found, np.nextafter(unread, np.inf))
    return adjusted


MEANING = Adjustment("meaning", Step.FUNCTIONS, _near_in_meaning)


def _seated(evidence: Evidence, nodes: Ints, scores: Floats) -> Floats:
    """The only holder of a quoted message is in the ten, even beside a class or module or two."""
    if len(scores) <= _SEAT:
        return scores
    is_holder = np.isin(nodes, list(evidence.signal(Messages).sole_holders))
    holders, seated = best_nodes(scores, is_holder, _MOST_SEATS), scores.copy()
    seated[holders] = np.maximum(scores[holders], np.partition(scores, -_SEAT)[-_SEAT])
    return seated
