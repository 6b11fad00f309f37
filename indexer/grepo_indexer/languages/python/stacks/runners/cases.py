"""A case in the JUnit XML of pytest or of unittest-xml-reporting."""

import re

from grepo_indexer.languages.python.stacks.runners.errors import FOR_SUBTESTS, error_in
from grepo_indexer.languages.python.stacks.runners.unittest_failures import NOT_IMPORTED, label
from grepo_indexer.languages.stacks import FailedCase, ReportedFailure

_SOURCE = re.compile(r"(?:async )?def |@")


def failures_of(case: FailedCase) -> list[ReportedFailure] | None:
    if FOR_SUBTESTS.match(case.message):
        return []
    report = case.report
    has_frames = any(".py:" in line or '.py", line ' in line for line in report)
    if not case.type and (has_frames or case.suite == "pytest"):  # Only pytest gives no type.
        test = _node_id(case)
        if report and _SOURCE.match(report[0]):  # It strips the report, and so its first indent.
            report = [f"    {report[0]}", *report[1:]]
    elif has_frames:
        test = _label(case)
    else:
        return None
    return [ReportedFailure.of(test, error_in(report) or case.message, [*report, *case.output])]


def _node_id(case: FailedCase) -> str:
    """The owner is like `tests.test_io.TestReader`. A file that was not collected has none."""
    modules, names = (case.owner.split("."), [case.name]) if case.owner else ([case.name], [])
    while len(modules) > 1 and modules[-1][:1].isupper():
        names.insert(0, modules.pop())
    return "::".join(["/".join(modules).replace(".", "/") + ".py", *names])


def _label(case: FailedCase) -> str:
    """The name may be `test_sizes (size=1)`, or with no owner `setUpClass (pkg.tests.Reader)`."""
    if not case.owner:
        return label(case.name)[0] or case.name
    return f"{case.owner}.{case.name.partition(' ')[0]}".removeprefix(f"{NOT_IMPORTED}.")
