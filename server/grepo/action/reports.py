"""A job's JUnit XML reports, as one that has only their failures."""

import glob
import os
from collections.abc import Iterator, Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from grepo_model.request import MAX_ISSUE_CHARACTERS

_LONGEST_TEXT = 50_000  # Of one failure's report or output: its start and its end.


def failures_in(patterns: Sequence[str]) -> tuple[str, list[str]]:
    """With what could not be read. A job that crashed may have left no report, or half of one."""
    matches = {pattern: glob.glob(pattern, recursive=True) for pattern in patterns}
    problems = [f"no file matches {pattern}" for pattern, paths in matches.items() if not paths]
    failures: list[str] = []
    for path in sorted({path for paths in matches.values() for path in paths}):
        try:
            failures += _failures(ElementTree.parse(path).getroot()) if os.path.isfile(path) else ()
        except (OSError, ElementTree.ParseError, ValueError, LookupError) as error:
            problems.append(f"{path} is not read ({error})")
    report = ""
    for count, failure in enumerate(failures):
        if len(report) + len(failure) > MAX_ISSUE_CHARACTERS:
            problems.append(f"only the first {count:,} of {len(failures):,} failures are read")
            break
        report += failure
    return report, problems


def _failures(root: Element) -> Iterator[str]:
    """Each in a suite of its own. A suite may fail as a whole, and Node's cases may have none."""
    for suite in (it for it in root.iter() if _tag(it) in ("testsuite", "testsuites")):
        for failed in suite:
            if _is_problem(failed) or (
                _tag(failed) == "testcase" and any(map(_is_problem, failed))
            ):
                for part in failed.iter():
                    part.text = _shortened(part.text or "")
                    part.attrib = {name: _shortened(text) for name, text in part.items()}
                alone = Element("testsuite", name=suite.get("name", ""))
                alone.append(failed)
                yield ElementTree.tostring(alone, "unicode")


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _is_problem(element: Element) -> bool:
    return _tag(element) in ("failure", "error")


def _shortened(text: str) -> str:
    half = _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n{text[-half:]}"
