"""From one failure of a run to the input of its network. Training and serving both come here."""

from collections.abc import Callable, Iterable
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grepo_indexer.arrays import Bools, Ints
from grepo_indexer.runs.commands.run import Ran
from grepo_model.ranking.ranked import Ranking
from grepo_model.retrieval.executions import Execution
from grepo_model.retrieval.graph.subgraph import EDGE_TYPES, Link
from grepo_model.signals.run.contrast import against_statements, against_tests
from grepo_model.signals.run.executed import executed
from grepo_model.signals.run.order import order
from grepo_model.signals.run.table import Table
from grepo_model.signals.run.values import values

KINDS: dict[str, Callable[[Execution, list[int]], Table]] = {
    "executed": executed,
    "tests": against_tests,
    "statements": against_statements,
    "order": order,
    "values": values,
}
_RUN_LINKS = ("calls", "calls_late", "hands", "before", "stack")
RUN_EDGE_TYPES = (
    *EDGE_TYPES[: Link.COVER],
    *(f"{name}{way}" for name in _RUN_LINKS for way in ("", "_reverse")),
)
_MOST_RAN, _FROM_ISSUE, _FROM_REPORT = 600, 60, 40
_LEAST_SCORE = 1e-6
_OF_CODE = (
    *("lines", "statements", "branches", "calls", "code_size", "prose_size", "is_property"),
    *("is_decorated", "is_stub", "is_forwards", "is_method", "is_constructor", "is_special"),
    *("is_private", "is_auxiliary", "popularity", "namesakes", "siblings", "file_size"),
)
_OF_HISTORY = (
    *("history_size", "last_change", "last_focused_change", "churn", "churn_lately"),
    *("churn_of_file", "fixes", "fixes_of_file"),
)
_OF_REPORT = (
    *("frame", "frame_innermost", "frame_callee", "message_error", "message_anywhere"),
    *("message_raised", "short_message", "used", "used_last", "used_class", "used_file", "named"),
    *("named_in_title", "named_in_error", "class_named", "takes_argument", "implied", "all_body"),
    *("all_name", "all_file", "title_body", "title_name", "code_body", "error_body", "all_line"),
)


class RunInput(NamedTuple):
    functions: Ints
    columns: dict[str, NDArray[np.float32]]  # By "kind.name".
    edges: NDArray[np.int64]  # Source, target and type.
    groups: NDArray[np.int64]  # For each function, a number for its class and one for its file.
    of_issue: Bools  # The functions that only the issue brought in.


def leading_suspects(execution: Execution, eligible: Bools) -> list[int]:
    """Of those that ran: the frames, what handled a wrong value, and then the rarest."""
    marks, passed = execution.marks, execution.passed
    handled = (marks.get(f"{value}_passed", ()) for value in ("wrong", "piece", "used", "result"))
    marked = set(chain(*execution.stacks, *handled))

    def standing(node: int) -> tuple[bool, int, int, int]:
        count = sum(node in coverage for coverage in passed)
        count += (2 + len(passed) // 2) * (node not in execution.late)
        return node not in marked, count, execution.ran.get(node, Ran()).calls, node

    return sorted((it for it in execution.suspects if eligible[it]), key=standing)[:_MOST_RAN]


def wanted_from(issue: Ranking | None) -> list[int]:
    return [] if issue is None else issue.nodes[:_FROM_ISSUE].tolist()


def build_input(
    execution: Execution, suspects: list[int], report: Ranking, issue: Ranking | None
) -> RunInput:
    """`report` ranks the failure's own words, and has scored the suspects and the issue's."""
    assert report.subgraph is not None
    subgraph, snapshot = report.subgraph, report.snapshot
    own = {*suspects, *report.nodes[:_FROM_REPORT].tolist()}
    nodes = sorted(own.union(wanted_from(issue)))
    functions, read = np.array(nodes, np.int64), subgraph.evidence.columns.at
    tables = {kind: make(execution, nodes) for kind, make in KINDS.items()}
    tables |= {"report": _standing(report, nodes), "issue": _standing(issue, nodes)}
    for kind, names in (("code", _OF_CODE), ("history", _OF_HISTORY), ("report", _OF_REPORT)):
        tables.setdefault(kind, Table(nodes)).update({it: read(it, functions) for it in names})
    columns = {
        f"{kind}.{name}": column.astype(np.float32)
        for kind, table in tables.items()
        for name, column in table.items()
    }
    owners = (snapshot.parents[functions], snapshot.file_of[functions])
    groups = np.column_stack([np.unique(owner, return_inverse=True)[1] for owner in owners])
    edges = _edges(execution, report, functions)
    of_issue = ~np.isin(functions, list(own))
    return RunInput(functions, columns, edges.astype(np.int64), groups.astype(np.int64), of_issue)


def _standing(ranking: Ranking | None, nodes: list[int]) -> Table:
    """By the words alone. It is all zero if there are none."""
    table = Table(nodes)
    ranked = ranking.nodes.tolist() if ranking else []
    scores = dict(zip(ranked, ranking.scores.tolist(), strict=True)) if ranking else {}
    table.fill("is_given", bool(ranked))
    table.each("score", lambda node: scores.get(node, 0))
    table["log_score"] = np.log1p(table["score"] / _LEAST_SCORE)
    table.compared("score")
    table.fill("best_score", max(scores.values(), default=0))
    return table


def _edges(execution: Execution, report: Ranking, functions: Ints) -> Ints:
    assert report.subgraph is not None
    subgraph = report.subgraph
    positions = np.full(len(report.snapshot), -1)
    positions[functions] = np.arange(len(functions))
    rows = np.full(len(subgraph.input.nodes), -1)
    rows[: len(subgraph.functions)] = positions[subgraph.functions]
    static = subgraph.input.edges
    parts = [np.column_stack((rows[static[:, :2]], static[:, 2]))[static[:, 2] < Link.COVER]]
    for name in _RUN_LINKS:
        pairs: Iterable[tuple[int, int]] = execution.links(name)
        if name == "stack":
            pairs = {pair for stack in execution.stacks for pair in pairwise(reversed(stack))}
        ends = positions[np.array(sorted(pairs), np.int64).reshape(-1, 2)]
        kind = RUN_EDGE_TYPES.index(name)
        parts += [np.insert(ends, 2, kind, axis=1), np.insert(ends[:, ::-1], 2, kind + 1, axis=1)]
    edges = np.concatenate(parts)
    return np.asarray(edges[(edges >= 0).all(axis=1)])
