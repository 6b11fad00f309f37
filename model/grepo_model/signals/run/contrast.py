"""What the failure did that passing tests, and its own passing statements, did not."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from grepo_indexer.runs.commands.run import Ran, Stage, lines_of
from grepo_model.retrieval.executions import Coverage, Execution
from grepo_model.signals.run.table import Table

_SHARPNESS = 4  # Of how much more a test counts, the more it is like the failure.
_NEAREST = 3
_USUALLY = 0.8


class Spectrum(NamedTuple):
    """Of one function, over the passing tests."""

    tests: int  # That ran it.
    followed: int  # Of those, line by line.
    arcs: Counter[int]
    lines: Counter[int]


def spectrum_of(node: int, passed: Iterable[Coverage]) -> Spectrum:
    ran = [own for coverage in passed if (own := coverage.get(node))]
    arcs = Counter(arc for own in ran for arc in own.arcs)
    lines = Counter(line for own in ran for line in lines_in(own))
    return Spectrum(len(ran), sum(bool(own.arcs) for own in ran), arcs, lines)


def lines_in(ran: Ran) -> set[int]:
    return {lines_of(arc)[1] for arc in ran.arcs} - {0}


def against_tests(execution: Execution, nodes: list[int]) -> Table:
    table, passed = Table(nodes), execution.passed
    ran = execution.ran | execution.late
    likeness = np.array([len(it.keys() & ran) / max(len(it.keys() | ran), 1) for it in passed])
    nearest = [passed[row] for row in np.argsort(-likeness, kind="stable")[:_NEAREST]]
    weights = likeness**_SHARPNESS / max(float((likeness**_SHARPNESS).sum()), 1e-9)
    holds = np.array([[node in it for node in nodes] for it in passed], np.float64)
    holds = holds.reshape(len(passed), len(nodes))
    table.fill("passing_tests", np.log1p(len(passed)))
    table.fill("likeness_of_nearest", likeness.max(initial=0))
    table["passing_count"] = np.log1p(holds.sum(axis=0))
    table["passing_share"] = holds.sum(axis=0) / max(len(passed), 1)
    table["passing_share_of_like"] = weights @ holds
    ours = {node: ran[node] for node in nodes if node in ran and passed}
    spectra = {node: spectrum_of(node, passed) for node in ours}

    def rarest(node: int, counts: Counter[int], own: Iterable[int]) -> float:
        """As Ochiai's coefficient. A test that was only outlined may have run any of it."""
        unseen = spectra[node].tests - spectra[node].followed
        least = min((counts[it] + unseen for it in own), default=spectra[node].tests)
        return float((1 + least) ** -0.5)

    rarities = {
        "rare_function": {node: (1 + it.tests) ** -0.5 for node, it in spectra.items()},
        "rare_arc": {node: rarest(node, it.arcs, ours[node].arcs) for node, it in spectra.items()},
        "rare_line": {
            node: rarest(node, it.lines, lines_in(ours[node])) for node, it in spectra.items()
        },
    }
    for name, values in rarities.items():
        table.count(name, values)
        table.compared(name)
    followed = {node: it for node, it in spectra.items() if it.followed and ours[node].arcs}
    table.flag("is_compared", followed)
    new = {node: ours[node].arcs - it.arcs.keys() for node, it in followed.items()}
    table.count("new_arcs", {node: len(arcs) for node, arcs in new.items()})
    table.compared("new_arcs")
    table.count(
        "new_lines", {n: len(lines_in(ours[n]) - it.lines.keys()) for n, it in followed.items()}
    )
    table.count("missed_arcs", {node: _missed(ours[node], it) for node, it in followed.items()})
    table.flag("new_type", {node for node in followed if _has_new_type(node, ours[node], passed)})
    _add_differences(table, "nearest", ours, nearest[:1])
    _add_differences(table, "near", ours, nearest)
    return table


def against_statements(execution: Execution, nodes: list[int]) -> Table:
    """The assertions that held before the failure are passing tests too."""
    table, checked = Table(nodes), execution.stages[Stage.CHECKED]
    before = execution.during(Stage.SETUP, Stage.CHECKED, Stage.EARLIER)
    table.flag("ran_in_check", checked)
    table.fill("has_checks", bool(checked))
    _add_differences(table, "checks", execution.late, [checked] if checked else [])
    _add_differences(table, "before", execution.late, [before])
    return table


def _missed(ran: Ran, spectrum: Spectrum) -> int:
    usual = (arc for arc, count in spectrum.arcs.items() if count >= _USUALLY * spectrum.followed)
    return sum(arc not in ran.arcs for arc in usual)


def _has_new_type(node: int, ran: Ran, passed: list[Coverage]) -> bool:
    return bool(ran.types.difference(*(it[node].types for it in passed if node in it)))


def _add_differences(table: Table, name: str, ran: Coverage, others: list[Coverage]) -> None:
    """Where the failure's path parts from theirs."""
    theirs = {node: [it[node] for it in others if node in it] for node in ran} if others else {}
    only = {node for node, found in theirs.items() if not found}
    arcs = {n: frozenset().union(*(it.arcs for it in found)) for n, found in theirs.items()}
    parted = {node: len(ran[node].arcs - own) for node, own in arcs.items() if own}
    table.flag(f"not_in_{name}", only)
    table.compared(f"not_in_{name}")
    table.count(f"parts_from_{name}", parted)
    table.compared(f"parts_from_{name}")
