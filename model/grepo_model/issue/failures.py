"""The failing tests in a runner's log, or in a JUnit XML report."""

from grepo_indexer.languages.stacks import ReportedFailure


def reported_failures(text: str) -> list[ReportedFailure]:
    """In the order of the text. An issue that is no such log has none."""
    return []


def as_log(text: str) -> str:
    """A JUnit XML report as a log of its failures. Any other text stays as it is."""
    return text
