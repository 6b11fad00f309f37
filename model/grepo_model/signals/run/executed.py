"""What ran: in which statements of the test, how often, how much of it, and under which frames."""

import re
from posixpath import basename, dirname

import numpy as np

from grepo_indexer.languages import module_of
from grepo_indexer.runs.commands.run import End, Stage, lines_of
from grepo_indexer.terms import split
from grepo_model.retrieval.executions import Execution
from grepo_model.signals.run.table import Table

_NOT_A_SUBJECT = frozenset(["test", "tests", "src", "lib", "unit"])


def executed(execution: Execution, nodes: list[int]) -> Table:
    table, ran, failure = Table(nodes), execution.ran, execution.failure
    executions = execution.executions
    table.flag("ran", ran)
    table.flag("ran_in_setup", execution.stages[Stage.SETUP])
    table.flag("ran_in_test", execution.during(*list(Stage)[1:]))
    table.flag("ran_in_import", set(executions.nodes(failure.imported)))
    table.flag("ran_outside_tests", set(executions.nodes(executions.run.outside)))
    table.count("times_called", {node: own.calls for node, own in ran.items()})
    lines = {node: {lines_of(arc)[1] for arc in own.arcs} - {0} for node, own in ran.items()}
    table.count("lines_run", {node: len(own) for node, own in lines.items()})
    table.compared("lines_run")
    sizes = executions.snapshot.nodes[nodes]
    table["share_run"] = np.minimum(np.expm1(table["lines_run"]) / (sizes["statements"] + 1), 2)
    table.count("turns_taken", {node: len(ran[node].arcs) - len(lines[node]) for node in ran})
    table.fill("run_size", np.log1p(len(ran)))
    table.fill("is_whole", failure.is_whole)
    table.fill("has_error", failure.end is not End.FINISHED)
    table.fill("is_assertion", failure.error in ("AssertionError", "Failed"))
    table.fill("is_slip", failure.error in _SLIPS)
    _add_stacks(table, execution)
    _add_subject(table, execution)
    return table


# Python raises these for a mistake. A project raises others on purpose.
_SLIPS = ("AttributeError", "TypeError", "KeyError", "IndexError", "NameError", "UnboundLocalError")


def _add_stacks(table: Table, execution: Execution) -> None:
    *causes, stack = execution.stacks or [{}]
    frames = (execution.failure.stacks or [[]])[-1]
    path = execution.failure.test.path
    test = next((number for number, frame in enumerate(frames) if frame.path == path), 0)
    around = execution.executions.nodes(it.function for it in frames[:test])  # Its decorators.
    below = [it for it in stack if it not in around]
    table.flag("around_test", around)
    table.ordered("on_stack", below)
    table.flag("on_stack_outermost", below[-1:])
    table.ordered("on_cause_stack", (it for cause in causes for it in cause))
    table.fill("stack_size", np.log1p(len(below)))
    table.fill("raised_in_library", bool(below) and frames[-1].function < 0)
    table.fill("raised_on_purpose", bool(below) and frames[-1].code.startswith(("raise", "assert")))


def _add_subject(table: Table, execution: Execution) -> None:
    """Tests are named after what they test: `test_io.py::TestReader::test_read`."""
    snapshot, test = execution.executions.snapshot, execution.failure.test
    *owners, _ = test.name.partition("[")[0].split("::")[1:] or [""]
    stem, folder = _words(basename(module_of(test.path))), _words(dirname(test.path))
    owner, own = _words(" ".join(owners)), _words(test.function)

    def share(name: str, of: set[str]) -> float:
        words = _words(name)
        return len(words & of) / max(len(words), 1)

    def module(node: int) -> str:
        return module_of(snapshot.path(node))

    table.each("file_of_test", lambda it: share(basename(module(it)), stem))
    table.each("file_in_test_path", lambda it: share(basename(module(it)), stem | folder | owner))
    table.each("folder_of_test", lambda it: share(basename(dirname(module(it))), stem | folder))
    table.each("name_in_test", lambda it: share(snapshot.own_name(it), own | owner))
    table.each(
        "class_in_test", lambda it: share(snapshot.names[snapshot.parents[it]], own | owner | stem)
    )


def _words(text: str) -> set[str]:
    return {part for word in re.findall(r"\w+", text) for part in split(word)[0]} - _NOT_A_SUBJECT
