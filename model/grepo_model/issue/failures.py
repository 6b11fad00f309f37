"""The failing tests in a runner's log, or in a JUnit XML report."""

from collections.abc import Iterator

from grepo_indexer.errors import InputError
from grepo_indexer.languages import stack_readers
from grepo_indexer.languages.stacks import ReportedFailure, StackReader
from grepo_model.issue.formats.characters import plain_text
from grepo_model.issue.formats.exported import out_of_export
from grepo_model.issue.formats.junit import read_report

_LONGEST_PREFIX = 200
_SAME_NUMBERS = str.maketrans("123456789.", "0" * 10)  # Docker counts 9.999, and then 10.00.
_BETWEEN_FAILURES = "\n\n===== =====\n"  # A rule ends a traceback.


def reported_failures(text: str) -> list[ReportedFailure]:
    """In the order of the text. An issue that is no such log has none."""
    if report := read_report(text):
        return report.failures
    found = []
    for reader in stack_readers():
        if reader.may_be_log(text):
            lines = [line.rstrip() for line in plain_text(out_of_export(text)).split("\n")]
            found += reader.failures(list(_without_prefix(reader, lines)))
    return found


def as_log(text: str) -> str:
    """A JUnit XML report as a log of its failures. Any other text stays as it is."""
    report = read_report(text)
    if report and report.failures:
        log = _BETWEEN_FAILURES.join(failure.text for failure in report.failures)
        return f"{report.lead}\n\n{log}".lstrip()
    if report and not report.lead:
        raise InputError("no test failed in this JUnit XML report: give one of a run that failed")
    return text


def _without_prefix(reader: StackReader, lines: list[str]) -> Iterator[str]:
    """A time, a quote mark or an indent: what stands before a runner's heading, and around it.

    Only the outermost goes, so that a log inside a test's message keeps its own.
    """
    prefix: str | None = None
    for number, line in enumerate(lines):
        if prefix is None or not _has_prefix(line, prefix):
            before = reader.log_prefix(line)
            if before is None or not _is_shared(before, lines, number):
                yield line
                continue
            prefix = before
        yield line[len(prefix) :]


def _is_shared(prefix: str, lines: list[str], number: int) -> bool:
    """If not, the heading is part of a sentence."""
    around = [*lines[max(number - 1, 0) : number], *lines[number + 1 : number + 2]]
    return len(prefix) <= _LONGEST_PREFIX and (
        not prefix.strip() or any(_has_prefix(line, prefix) for line in around)
    )


def _has_prefix(line: str, prefix: str) -> bool:
    start = line[: len(prefix)].ljust(len(prefix))
    return start == prefix or start.translate(_SAME_NUMBERS) == prefix.translate(_SAME_NUMBERS)
