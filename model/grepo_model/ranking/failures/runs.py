"""From a run to a ranking: its failures' words, then their executions, then their groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grepo_indexer.arrays import Bools, Floats
from grepo_indexer.runs.commands.wording import as_report, headline
from grepo_model.ranking.adjustments import after_run, below_test_support, with_issue
from grepo_model.ranking.calibration import share_odds
from grepo_model.ranking.failures.grouping import by_cause, pooled, representatives, together
from grepo_model.ranking.failures.inputs import RunInput, build_input, leading_suspects, wanted_from
from grepo_model.ranking.failures.network import RunNetwork
from grepo_model.ranking.ranked import Group, Ranking
from grepo_model.retrieval.executions import Execution, Executions
from grepo_model.retrieval.past.query_history import QueryHistory

_LEAST_OVERLAP = 0.35  # Chosen on faults planted in held-out repositories.
_MOST_FOR_ISSUE = 800


class Words(NamedTuple):
    """Rankings by words alone. Each is sure to score the functions that it is given."""

    of_issue: Callable[[Sequence[int]], Ranking | None]  # None without an issue.
    of_report: Callable[[str, Sequence[int]], Ranking]


class Case(NamedTuple):
    """One failure, ready for the network."""

    executions: list[Execution]  # Its own, and then those of the failures that it stands for.
    report: Ranking
    input: RunInput


def cases_of(
    executions: Executions, eligible: Bools, words: Words
) -> tuple[list[Case], Ranking | None]:
    """With the ranking of the issue alone."""
    # One that was followed to its end can best stand for others.
    failures = sorted(executions.run.failures, key=lambda failure: not failure.is_whole)
    each = [Execution(executions, failure) for failure in failures]
    chosen = representatives([_traits(execution) for execution in each])
    suspects = {number: leading_suspects(each[number], eligible) for number in chosen}
    in_turn = sorted((rank, it) for nodes in suspects.values() for rank, it in enumerate(nodes))
    issue = words.of_issue(list(dict.fromkeys(node for _, node in in_turn))[:_MOST_FOR_ISSUE])
    cases = []
    for number, alike in chosen.items():
        own, text = each[number], as_report(executions.run, failures[number])
        report = words.of_report(text, [*suspects[number], *wanted_from(issue)])
        others = [each[other] for other in alike if other != number]
        cases.append(
            Case([own, *others], report, build_input(own, suspects[number], report, issue))
        )
    return cases, issue


def rank_run(
    executions: Executions, eligible: Bools, words: Words, history: QueryHistory, by: RunNetwork
) -> Ranking:
    return rank_cases(*cases_of(executions, eligible, words), history, by)


def rank_cases(
    cases: list[Case], issue: Ranking | None, history: QueryHistory, by: RunNetwork
) -> Ranking:
    shares = []
    for case in cases:
        functions, ran = case.input.functions, case.executions[0].suspects
        logits = below_test_support(case.report.snapshot, functions, by.logits(case.input))
        if issue:
            is_script = not case.executions[0].failure.test.name
            logits = with_issue(logits, case.input.columns["issue.log_score"], is_script)
        logits = after_run(history, functions, logits, ran)
        shares.append(dict(zip(functions.tolist(), _softmax(logits).tolist(), strict=True)))
    groups = [
        _group([cases[it] for it in members], pooled([shares[it] for it in members]), issue, by)
        for members in by_cause(shares, _LEAST_OVERLAP)
    ]
    return replace(together(groups), history=history)


def _traits(execution: Execution) -> set[object]:
    failure = execution.failure
    functions = set().union(*failure.stages[1:])
    return {failure.error, failure.test.function, *functions, *_raised_at(execution)}


def _raised_at(execution: Execution) -> Iterator[tuple[int, int]]:
    for stack in execution.stacks[-1:]:
        yield from stack.items()


def _softmax(logits: Floats) -> Floats:
    return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, initial=-np.inf)))


def _group(
    cases: list[Case], logits: dict[int, float], issue: Ranking | None, by: RunNetwork
) -> Group:
    first, executions = cases[0], [it for case in cases for it in case.executions]
    failure = first.executions[0].failure
    nodes, values = np.array(list(logits), np.int64), np.array(list(logits.values()))
    order = np.lexsort((nodes, -values))
    ranking = replace(issue or first.report, executions=tuple(executions), has_issue=bool(issue))
    if not first.executions[0].suspects.isdisjoint(logits):  # Else the words are all there is.
        rest = np.array([it for it in ranking.nodes.tolist() if it not in logits], np.int64)
        scores = by.chances(share_odds(values[order]))
        ranking = replace(
            ranking,
            nodes=np.concatenate((nodes[order], rest)),
            scores=np.concatenate((scores, np.zeros(len(rest)))),
            containers=_containers(first, issue),
        )
    tests = sorted({it.failure.test.name for it in executions} - {""})
    return Group(tuple(tests), headline(failure), ranking)


def _containers(case: Case, issue: Ranking | None) -> dict[int, float]:
    """A class or module that the issue points at, or whose own code raised."""
    innermost = [node for stack in case.executions[0].stacks[-1:] for node in list(stack)[:1]]
    raised = {node: it for node, it in case.report.containers.items() if node in innermost}
    return {**(issue.containers if issue else {}), **raised}
