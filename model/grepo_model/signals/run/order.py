"""When each function ran: in the failing statement, just before the raise, around an exception."""

from grepo_indexer.runs.commands.run import Stage
from grepo_model.retrieval.executions import Execution
from grepo_model.signals.run.table import Table

_MARKS = (
    *("entered", "returned", "returned_to_failure", "on_failing_line", "last_callee"),
    *("failure_inside", "called_by_test", "swallowed", "raised_unheard"),
)


def order(execution: Execution, nodes: list[int]) -> Table:
    table, marks = Table(nodes), execution.marks
    for stage in (Stage.EARLIER, Stage.FEEDING, Stage.FAILING):
        table.flag(f"ran_{stage.name.lower()}", execution.stages[stage])
    table.compared("ran_failing")
    table.count("times_called_late", {node: own.calls for node, own in execution.late.items()})
    for name in _MARKS:
        table.ordered(name, marks.get(name, ()))
    for name in ("entered", "returned"):
        marked = marks.get(name, {})
        shares = {node: 1 - rank / len(marked) for rank, node in enumerate(marked)}
        table.count(f"{name}_share", shares)
    return table
