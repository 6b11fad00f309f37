"""The failing tests in what pytest, unittest and Django's runner print."""

import re

from grepo_indexer.languages.python.stacks.runners.pytest_failures import pytest_failures
from grepo_indexer.languages.python.stacks.runners.pytest_sessions import sessions_in
from grepo_indexer.languages.python.stacks.runners.unittest_failures import unittest_failures
from grepo_indexer.languages.stacks import ReportedFailure

_HEADING = re.compile(
    r"(?<![=_])(?:={3,}+ (?:test session starts|FAILURES|ERRORS|short test summary info) =++$"
    r"|={70}$|(?:\[gw\d++\] (?:\[[ \d%/]++\] )?)?\b(?:FAILED|ERROR) [^\s:]{1,300}+::"
    r"|\b(?:FAIL|ERROR): \w++ \([\w.]++\))"
)
_UNDERSCORES = re.compile(r"___++ ")


def may_be_log(text: str) -> bool:
    return ("FAIL" in text or "ERROR" in text or "___ " in text or ") failed:" in text) and (
        ".py" in text or "Traceback" in text or "\nE  " in text or "-" * 70 in text
    )


def log_prefix(line: str) -> str | None:
    found = (_UNDERSCORES if line.endswith("___") else _HEADING).search(line)
    return line[: found.start()] if found else None


def failures(lines: list[str]) -> list[ReportedFailure]:
    found, others = [], list(lines)
    for session in sessions_in(lines):
        found += pytest_failures(session, lines)
        for section in session.sections:  # A test of pytest's may have run unittest.
            others[section.start : section.end] = [""] * (section.end - section.start)
    found += unittest_failures(others)
    return list(dict.fromkeys(failure for _, failure in sorted(found, key=lambda it: it[0])))
