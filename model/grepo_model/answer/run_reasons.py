"""What a run showed of a result, in words, and which of its lines that points at."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grepo_indexer.runs.commands.run import End, Stage, lines_of
from grepo_model.results import Reason
from grepo_model.retrieval.executions import Execution
from grepo_model.signals.run.contrast import lines_in, spectrum_of

_FOUND = (
    ("wrong_maker", "returned the wrong {value}"),
    ("piece_origin", "first returned a wrong part of the text"),
    ("none_origin", "returned None just before the error"),
    ("quoted_maker", "returned the string that the error quotes"),
    ("used_maker", "returned a value that the failing line uses"),
    ("wrong_passed", "handed the wrong value on"),
    ("swallowed", "caught an exception and went on"),
)
_MOST_FINDINGS = 2
# What a line gains for each kind of evidence.
_RAISED, _CALLED_ON, _LATE, _NEW_IN_TEST, _RETURNED = 1.0, 0.4, 0.2, 0.3, 0.05


def run_reason(executions: Sequence[Execution], node: int) -> Reason | None:
    """`executions` are the failures of one group."""
    ran = [execution for execution in executions if node in execution.suspects]
    if not ran:
        first = executions[0]
        is_imported = node in first.executions.nodes(first.failure.imported)
        return Reason("run", "ran only during an import") if is_imported else None
    findings = list(_findings(ran[0], node))[:_MOST_FINDINGS]
    return Reason("run", "; ".join([_counts(executions, len(ran), node), *findings]))


def suspect_lines(executions: Sequence[Execution], node: int) -> dict[int, float]:
    """Lines that ran, the most suspect first: where it raised, and where it left the usual path."""
    scores: Counter[int] = Counter()
    for execution in executions:
        scores.update(_line_scores(execution, node))
    lines = sorted(filter(None, scores), key=lambda line: (-scores[line], line))
    return {line: scores[line] / len(executions) for line in lines}


def _counts(executions: Sequence[Execution], count: int, node: int) -> str:
    first, total = executions[0], len(executions)
    if not first.failure.test.name:
        return "ran in the command"
    failing = "the failing test" if total == 1 else f"{count} of {total} failing tests"
    passing = sum(node in coverage for coverage in first.passed)
    return f"ran in {failing}" + (
        f" and {passing} of {len(first.passed)} passing" * bool(first.passed)
    )


def _findings(execution: Execution, node: int) -> Iterator[str]:
    """The most telling first."""
    failure, ran = execution.failure, execution.ran.get(node)
    found = [text for name, text in _FOUND if node in execution.marks.get(name, ())][:1]
    value = "string" if ran and ran.types == {"str"} else "value"
    findings = [*_on_stack(execution, node), *(text.format(value=value) for text in found)]
    if lines := _only_in_failure(execution, node):
        findings.append(f"no passing test ran line {min(lines)}")
    yield from findings
    if findings or not ran or not failure.is_whole:
        return
    if node in execution.stages[Stage.FAILING] and failure.source:
        yield f"in the {'last' if failure.end is End.FINISHED else 'failing'} statement"
    elif failure.test.name and node not in execution.during(*list(Stage)[1:]):
        yield "only in set-up"


def _on_stack(execution: Execution, node: int) -> Iterator[str]:
    failure = execution.failure
    if not failure.stacks or node not in execution.stacks[-1]:
        return
    where = f" on line {line}" if (line := execution.stacks[-1][node]) else ""
    if failure.end is End.STUCK:
        yield f"was still running{where}"
    elif failure.end is End.CRASHED:
        yield f"was running{where} at the crash"
    elif execution.executions.node(failure.stacks[-1][-1].function) == node:
        yield f"raised {failure.error or 'an error'}{where}"
    else:
        yield f"{failure.error or 'an error'} came from its call{where}"


def _only_in_failure(execution: Execution, node: int) -> set[int]:
    spectrum = spectrum_of(node, execution.passed)
    if node not in execution.ran or not 0 < spectrum.followed == spectrum.tests:
        return set()
    return lines_in(execution.ran[node]) - spectrum.lines.keys()


def _line_scores(execution: Execution, node: int) -> dict[int, float]:
    scores: dict[int, float] = {}
    if ran := execution.ran.get(node):
        spectrum = spectrum_of(node, execution.passed)
        late, checked = (it.get(node) for it in (execution.late, execution.stages[Stage.CHECKED]))
        for arc in ran.arcs:
            score = (1 + spectrum.arcs[arc]) ** -0.5
            if late and arc in late.arcs:
                score += _LATE + _NEW_IN_TEST * bool(checked and arc not in checked.arcs)
            for line in lines_of(arc):
                scores[line] = max(score, scores.get(line, 0))
    for name in ("wrong_passed", "piece_passed", "none_passed", "used_passed", "quoted_passed"):
        if line := execution.marks.get(name, {}).get(node, 0):
            scores[line] = scores.get(line, 0) + _RETURNED
    for stack in execution.stacks:
        if line := stack.get(node, 0):
            scores[line] = scores.get(line, 0) + (
                _RAISED if node == next(iter(stack)) else _CALLED_ON
            )
    return scores
