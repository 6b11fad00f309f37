"""The failures in a JUnit XML report, from a runner of any language."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from grepo_indexer.languages import stack_readers
from grepo_indexer.languages.stacks import FailedCase, ReportedFailure
from grepo_model.issue.formats.characters import plain_text

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_ROOT = re.compile(r"<testsuites?[\s>/]")
_DECLARATION = re.compile(r"<\?xml[^<>]*+>|\ufeff")
_PROLOG = re.compile(r"<[?!][^<>]*+>|\ufeff")
_LONGEST_NAME = 1000


class Report(NamedTuple):
    lead: str  # What stands before it, such as a title.
    failures: list[ReportedFailure]


def read_report(text: str) -> Report | None:
    """None unless the text ends in a well-formed report, or in several, as from `cat *.xml`."""
    if not text.rstrip().endswith(">") or not (root := _ROOT.search(text)):
        return None
    from xml.etree import ElementTree

    # Without the prolog, no encoding is declared, and no entity that could expand or be fetched.
    suites = _DECLARATION.sub("", text[root.start() :])
    try:
        reports = ElementTree.fromstring(f"<reports>{suites}</reports>")
    except (ElementTree.ParseError, UnicodeError):
        return None
    if any(report.tail and report.tail.strip() for report in reports):  # Prose about such XML.
        return None
    failures = dict.fromkeys(it for case in _failed_cases(reports) for it in _failures_of(case))
    return Report(_PROLOG.sub("", text[: root.start()]).strip(), list(failures))


def _failed_cases(reports: "Element") -> Iterator[FailedCase]:
    # Node's runner puts cases straight under <testsuites>.
    for suite in (*reports.iterfind(".//{*}testsuites"), *reports.iterfind(".//{*}testsuite")):
        for case in (suite, *suite.iterfind("{*}testcase")):  # A suite may fail as a whole.
            problems = [*case.iterfind("{*}failure"), *case.iterfind("{*}error")]
            streams = [*case.iterfind("{*}system-out"), *case.iterfind("{*}system-err")]
            for number, problem in enumerate(problems):
                yield FailedCase(
                    suite=_name(suite, "name"),
                    owner=_name(case, "classname"),
                    name=_name(case, "name"),
                    type=problem.get("type", ""),
                    message="\n".join(_lines(problem.get("message"))),
                    report=_lines(problem.text),
                    output=[] if number else [line for it in streams for line in _lines(it.text)],
                )


def _failures_of(case: FailedCase) -> list[ReportedFailure]:
    for reader in stack_readers():
        if (failures := reader.failures_of(case)) is not None:
            return failures
    error = case.message or "".join(case.report[:1])
    if case.type not in error:
        error = ": ".join(filter(None, (case.type, error)))
    test = ".".join(filter(None, (case.owner, case.name)))
    return [ReportedFailure.of(test, error, [*(case.report or [case.message]), *case.output])]


def _name(element: "Element", attribute: str) -> str:
    return " ".join(element.get(attribute, "")[:_LONGEST_NAME].splitlines())


def _lines(text: str | None) -> list[str]:
    """XML cannot hold the escape that begins a colour, so runners spell it out."""
    plain = plain_text((text or "").replace("#x1B[", "\x1b[")).strip()
    return [line.rstrip() for line in plain.split("\n")] if plain else []
