"""Reports as plain text, for a terminal or a log."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple
from typing import Any

from grepo_indexer.terminal import one_line
from grepo_training.evaluation.answer_quality import Shown
from grepo_training.evaluation.entropy_report import EntropyReport
from grepo_training.evaluation.metrics import ACCURACY_DEPTHS, HIT_DEPTHS, Estimate
from grepo_training.evaluation.predictions import Audit
from grepo_training.evaluation.report import Figures, Report, Summary
from grepo_training.evaluation.task_sizes import PERCENTS

MINED_CAVEAT = (
    "A commit message names its fix more plainly than an issue does, "
    "so expect other figures on real issues: pass those with --tasks."
)
_TABLES = {
    "Functions": {f"Acc@{k}": f"function_acc@{k}" for k in ACCURACY_DEPTHS} | {"MRR": "mrr"},
    "Files": {f"Acc@{k}": f"file_acc@{k}" for k in ACCURACY_DEPTHS},
    "Mean recall": {f"Hit@{k}": f"hit@{k}" for k in HIT_DEPTHS},
}
_TEXTS = {"whole_issue": "whole issues", "title_only": "title only", "mined": "mined"}
_ENTROPIES = ("H_direct", "H_stage1", "H_stage2", "H_indirect", "ΔH")
_LEGENDS = {
    "headline": (
        "Hit@K is over the edited non-test functions. "
        "The GREPO paper also counts classes and tests."
    ),
    "grepo": (
        "Labels and results are functions and classes, tests included. "
        "The GREPO paper's figures are on its own tasks."
    ),
}
_MOST_EXAMPLES = 3
_COUNTS = {
    "tasks": "Tasks",
    "repositories": "Repositories",
    "title_only": "Title only",
    "mined": "Mined",
    "unknown_test_patch": "Test patch unknown",
    "measured": "Measured",
}
_SIZES = {
    "issue_characters": "Issue length (characters)",
    "files_changed": "Files changed",
    "lines_added": "Lines added",
    "lines_removed": "Lines removed",
    "lines_changed": "Lines changed",
    "functions_changed": "Functions changed",
    "classes_changed": "Classes changed",
}


def render(report: Report) -> str:
    main = Figures(report.overall, report.repositories, report.texts, report.languages)
    apart = report.unknown_tests
    sections = [[*_heading(report), *_counts(report.overall, report.protocol), *_checks(report)]]
    sections += _tables(main)
    if apart:
        warning = "Apart: tasks whose test patch is unknown, so that their labels may lack tests"
        sections += [[warning, *_counts(apart.overall, report.protocol)], *_tables(apart)]
    if main.overall.scored or (apart and apart.overall.scored):
        sections.append(list(_legend(report)))
    if report.entropy:
        sections += [list(table(report.entropy)) for table in (_task_entropies, _mean_entropies)]
    audits = filter(None, (report.predictions, report.against))
    sections += filter(None, map(_faults, audits))
    if report.failures:
        sections.append(list(_failures(report)))
    return "\n\n".join("\n".join(lines) for lines in sections)


def _heading(report: Report) -> Iterator[str]:
    if report.predictions:
        yield one_line(f"Predictions: {report.predictions.path}")
    else:
        yield one_line(f"Method: {report.method}" + (f" ({report.model})" if report.model else ""))
    if report.against:
        yield one_line(f"Against: {report.against.path}")
    if report.split:
        yield f"Split: the test part of {report.split}"
    if report.protocol == "grepo":
        yield "Protocol: grepo, on the tasks whose test patch is known"


def _counts(overall: Summary, protocol: str) -> Iterator[str]:
    labels = "function or class" if protocol == "grepo" else "function"
    yield f"Tasks: {overall.tasks}"
    yield f"Left out, as they edit no {labels}: {overall.left_out}"
    yield f"Scored: {overall.scored}, of which {overall.failed} could not be run"


def _checks(report: Report) -> Iterator[str]:
    if report.traced is not None:
        yield f"With a trace of a matched test: {report.traced}"
    if report.adapted is not None:
        yield f"Ranked by an adapted model, which serves from its commit on: {report.adapted}"
    if labels := report.label_agreement:
        share = f"{labels.agreed} of {labels.compared} ({labels.agreed / labels.compared:.1%})"
        yield f"Labels that agree with edited_functions: {share}"
    if report.shown:
        yield from _shown(report.shown)


def _shown(shown: Shown) -> Iterator[str]:
    yield f"Calibration error of the top ten's scores: {shown.calibration_error:.3f}"
    shares = {
        "Tasks with a note of doubt, and a label in the top ten": shown.doubted,
        "Tasks with no such note, and a label in the top ten": shown.undoubted,
        "Classes and modules in the top ten that are edited": shown.places,
        "Fixes of only such places, with one in the top ten": shown.only_places,
        "Companions of the edited results that are edited too": shown.companions,
        "Related tests in a file that the fix's tests change": shown.tests,
        "Tasks with such a test": shown.tasks_with_tests,
    }
    for label, share in shares.items():
        if share.of:
            yield f"{label}: {share.right} of {share.of} ({share.right / share.of:.1%})"


def _tables(figures: Figures) -> Iterator[list[str]]:
    if not figures.overall.scored:
        return
    texts = [(name, figures.texts[kind]) for kind, name in _TEXTS.items() if kind in figures.texts]
    groups = [("overall", figures.overall), *texts, *figures.languages.items()]
    for title, columns in _TABLES.items():
        yield list(_table([*groups, *figures.repositories.items()], title, columns))
    for name, summary in groups if len(groups) > 2 else groups[:1]:
        if summary.comparison and summary.scored:
            yield list(_comparison(name, summary))


def _table(
    groups: Sequence[tuple[str, Summary]], title: str, columns: dict[str, str]
) -> Iterator[str]:
    def row(name: str, summary: Summary) -> list[str]:
        cells = (cell(summary.metrics.get(metric)) for metric in columns.values())
        return [name, str(summary.scored), *cells]

    return aligned([[title, "Tasks", *columns], *(row(*group) for group in groups)])


def _comparison(name: str, summary: Summary) -> Iterator[str]:
    assert summary.comparison
    rows = [[f"Compared: {name}", "This", "Other", "Difference"]]
    for title, columns in _TABLES.items():
        for column, metric in columns.items():
            both = (summary.metrics[metric], summary.comparison.other[metric])
            gap = cell(summary.comparison.difference[metric], "+6.1f")
            rows.append([f"{title} {column}", *(f"{100 * one.value:.1f}" for one in both), gap])
    return aligned(rows)


def _legend(report: Report) -> Iterator[str]:
    yield "Figures are percentages, with 95% bootstrap intervals."
    yield _LEGENDS[report.protocol]
    if report.mined:
        yield MINED_CAVEAT
    if report.against:
        yield "A difference is this less the other, paired by task. It may be chance if it spans 0."


def _faults(audit: Audit) -> list[str]:
    found = {
        "Tasks with no line, which are misses": audit.missing,
        "Ids that are not in the task file": audit.unknown,
        "Symbols that are not path::name": [each.symbol for each in audit.malformed],
    }
    lines = []
    for label, names in found.items():
        if names:
            examples = [name[:80] for name in names[:_MOST_EXAMPLES]]
            more = ", ..." if len(names) > len(examples) else ""
            lines.append("  " + one_line(f"{label}: {len(names)} ({', '.join(examples)}{more})"))
    if audit.repeated:
        lines.append(f"  Repeated symbols, which were dropped: {audit.repeated}")
    return [one_line(f"In {audit.path}:"), *lines] if lines else []


def _task_entropies(report: EntropyReport) -> Iterator[str]:
    rows = [
        [
            one_line(task.instance_id),
            f"{task.counts.effective_tests} of {task.counts.tests}",
            *(f"{bits:.2f}" for bits in astuple(task)[: len(_ENTROPIES)]),
        ]
        for task in report.tasks
    ]
    return aligned([["Entropy, in bits", "Effective tests", *_ENTROPIES], *rows])


def _mean_entropies(report: EntropyReport) -> Iterator[str]:
    groups = {"An effective test": report.effective, "No effective test": report.no_effective_test}
    rows = [["Mean entropy", "Tasks", "ΔH > 0", *_ENTROPIES]]
    for name, group in groups.items():
        cells = [f"{e.value:.2f} [{e.low:.2f}, {e.high:.2f}]" for e in group.means.values()]
        rows.append([name, str(group.tasks), str(group.gained), *(cells or "-" * len(_ENTROPIES))])
    yield from aligned(rows)
    yield "With no effective test the first stage costs nothing, which flatters those tasks."


def cell(estimate: Estimate | None, form: str = "5.1f") -> str:
    if estimate is None:
        return "-"
    value, low, high = (format(100 * share, form) for share in astuple(estimate))
    return f"{value} [{low}, {high}]"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Rich's tables would cut or fold figures to fit 80 columns when the output is a file."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)])


def _failures(report: Report) -> Iterator[str]:
    yield "Could not be run:"
    for failure in report.failures:
        effect = "a miss" if failure.scored else "left out"
        yield "  " + one_line(f"{failure.instance_id} ({effect}): {failure.reason}")


def render_sizes(report: dict[str, Any]) -> Iterator[str]:
    for key, title in _COUNTS.items():
        yield f"{title}: {report[key]:,}"
    if report["quantiles"]:
        rows = [["Quantile", *(f"{percent}%" for percent in PERCENTS)]]
        for key, values in report["quantiles"].items():
            rows.append([_SIZES[key], *(f"{value:,}" for value in values.values())])
        yield ""
        yield from aligned(rows)
    if report["failures"]:
        yield "\nCould not be measured:"
        for failure in report["failures"]:
            yield "  " + one_line(f"{failure['instance_id']}: {failure['reason']}")
