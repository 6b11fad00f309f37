"""Which functions made, handed on or held the values that the failure is about."""

import re

from grepo_model.retrieval.executions import Execution
from grepo_model.signals.run.table import Table

_HANDED = ("origin", "maker", "passed", "inside")
_TRACED = (*_HANDED, "built", "ever", "held", "given")
# `wrong` is the value that an assertion rejected, and `piece` a part of such a text. `right` is
# what it expected. `used` is read by the statement that raised, and `quoted` and `none` stand in
# its message. `result` is whatever the test got back.
_MARKS = (
    *(f"{value}_{how}" for value in ("wrong", "used", "quoted") for how in _TRACED),
    *(f"{value}_{how}" for value in ("result", "none") for how in _HANDED),
    *("piece_origin", "piece_passed", "piece_right", "right_returned", "right_lost", "right_held"),
)
_WORD = re.compile(r"\w+")
_ATTRIBUTE = re.compile(r"\.(\w++)(?!\()")


def values(execution: Execution, nodes: list[int]) -> Table:
    table, failure, ran = Table(nodes), execution.failure, execution.ran
    snapshot = execution.executions.snapshot
    for name in _MARKS:
        table.ordered(name, execution.marks.get(name, ()))
    table.fill("has_wrong_value", any(name.startswith("wrong") for name in execution.marks))
    table.fill("has_wrong_piece", "piece_origin" in execution.marks)
    said = set(_WORD.findall(failure.message))
    table.flag("returned_named_type", {node for node, own in ran.items() if own.types & said})
    table.flag("returned_nothing", {node for node, own in ran.items() if "NoneType" in own.types})
    table.flag("returned_text", {node for node, own in ran.items() if "str" in own.types})
    table.flag("returned_truth", {node for node, own in ran.items() if "bool" in own.types})
    table.count("returned_types", {node: len(own.types) for node, own in ran.items()})
    # What is not returned may be left in an attribute.
    ours = [frame.code for frame in (failure.stacks or [[]])[-1] if frame.function >= 0]
    read = set(_ATTRIBUTE.findall(" ".join(ours[-1:])))

    def assigns(node: int) -> bool:
        return any(name.rpartition(".")[2] in read for name in snapshot.access(node).assigns)

    table.flag("assigns_what_failed", {it for it in nodes if read and it in ran and assigns(it)})
    return table
