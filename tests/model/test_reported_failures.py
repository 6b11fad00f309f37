"""The failures in logs and reports that the real pytest and unittest write."""

import json
import os
import re
import subprocess
import sys
from functools import cache
from textwrap import dedent, indent

import pytest

from grepo_indexer.errors import InputError
from grepo_model.issue.failures import as_log, reported_failures
from grepo_model.issue.reader import read_issue

PROJECT = {
    "shop/__init__.py": "",
    "shop/io.py": """
        def read(row):
            return row["size"]


        def load(row):
            try:
                return read(row)
            except KeyError as error:
                raise ValueError("no <size> & no weight\\nin this row") from error


        def add(one, other):
            return one - other
        """,
    "tests/test_broken.py": "def test_it(:\n",
    "tests/test_io.py": """
        import pytest
        from shop.io import add, load, read


        @pytest.fixture
        def opened():
            read({})


        @pytest.fixture
        def closed():
            yield
            read({})


        class TestReader:
            @pytest.mark.parametrize("text", ["a - b] [c.d::e"])
            def test_empty(self, text):
                print("______ Rows ______")
                print("FAILED tests/test_printed.py::test_printed - OSError")
                read({})


        def test_chain():
            load({})


        def test_add():
            assert add(1, 1) == 2


        def test_opened(opened):
            pass


        def test_closed(closed):
            pass


        def test_sizes(subtests):
            with subtests.test("first", size=1):
                read({})


        @pytest.mark.xfail
        def test_known():
            read({})


        def test_fine():
            print("fine")
        """,
    "tests/test_more.py": "def test_add():\n    raise OSError('full')\n",
    "nested/test_outer.py": """
        from pathlib import Path

        import pytest


        @pytest.mark.parametrize("log", sorted(path.stem for path in Path("logs").iterdir()))
        def test_runs(log):
            print(Path("logs", f"{log}.txt").read_text())
            raise OSError(log)


        def test_add():
            assert not Path("logs/a.txt").read_text(), Path("logs/a.txt").read_text()
        """,
    "unit/__init__.py": "",
    "unit/test_absent.py": "import absent\n",
    "unit/test_rows.py": """
        import unittest
        from shop.io import add, load, read


        class Rows(unittest.TestCase):
            def test_load(self):
                \"\"\"A row is loaded.\"\"\"
                print("ERROR: logged (shop.io)")
                load({})

            def test_sums(self):
                for size in (1, 2):
                    with self.subTest("sum (small)", size=size):
                        self.assertEqual([add(size, 1)], [2])


        class Tables(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                read({})

            def test_nothing(self):
                pass
        """,
}
EMPTY = "tests/test_io.py::TestReader::test_empty[a - b] [c.d::e]"
NO_SIZE, CHAINED = "KeyError: 'size'", "ValueError: no <size> & no weight"
PYTEST = [
    ("tests/test_broken.py", "SyntaxError: invalid syntax"),
    ("tests/test_io.py::test_opened", NO_SIZE),
    ("tests/test_io.py::test_closed", NO_SIZE),
    (EMPTY, NO_SIZE),
    ("tests/test_io.py::test_chain", CHAINED),
    ("tests/test_io.py::test_add", "assert 0 == 2"),
    ("tests/test_io.py::test_sizes", NO_SIZE),
    ("tests/test_more.py::test_add", "OSError: full"),
]
UNITTEST = [
    ("unit.test_absent", "ModuleNotFoundError: No module named 'absent'"),
    ("unit.test_rows.Rows.test_load", CHAINED),
    ("unit.test_rows.Tables", NO_SIZE),
    ("unit.test_rows.Rows.test_sums", "AssertionError: Lists differ: [0] != [2]"),
    ("unit.test_rows.Rows.test_sums", "AssertionError: Lists differ: [1] != [2]"),
]
STYLES = ["--tb=auto", "--tb=long -q", "--tb=short -v -rA", "--tb=native", "--color=yes"]
PASTED = {
    "crlf": lambda log: log.replace("\n", "\r\n"),
    "actions": lambda log: prefixed(log, lambda n: f"2026-03-02T10:11:{n % 60:02}.{n:07}Z "),
    "gh": lambda log: prefixed(log, lambda n: f"test (3.11)\tRun\t2026-03-02T10:11:12.{n:07}Z "),
    "docker": lambda log: prefixed(log, lambda n: f"#12 {9.9 + n / 100:#.4g} "),
    "jenkins": lambda log: prefixed(log, lambda n: "10:11:12  "),
    "quoted": lambda log: "It fails:\n\n" + prefixed(log, lambda n: "> "),
    "indented": lambda log: f"It fails:\n\n{indent(log, '    ')}\nThanks",
    "fenced": lambda log: f"It fails\n\n```\n{log}```\n\nThanks",
    "exported": lambda log: json.dumps({"title": "It fails", "body": log}),
}


def prefixed(log, prefix):
    return "".join(f"{prefix(n)}{line}".rstrip() + "\n" for n, line in enumerate(log.splitlines()))


def found_in(text):
    return [(failure.test, failure.message) for failure in reported_failures(text)]


def frames_of(text):
    return [[frame.function for frame in frames] for frames in read_issue(text).tracebacks]


@pytest.fixture(scope="module")
def project(make_repo):
    return make_repo(PROJECT)


@pytest.fixture(scope="module")
def run(project):
    @cache
    def output(arguments):
        ours = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": "", "COLUMNS": "80"}
        return subprocess.run(
            [sys.executable, "-m", *arguments.split()],
            cwd=project.path,
            env=os.environ | ours,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ).stdout

    return output


@pytest.fixture(scope="module")
def pytest_log(run):
    return lambda options="--tb=auto": run(
        f"pytest tests --continue-on-collection-errors {options}"
    )


@pytest.fixture(scope="module")
def report(project, pytest_log):
    pytest_log("--junitxml=report.xml --color=yes -o junit_logging=all")
    return (project.path / "report.xml").read_text()


@pytest.mark.parametrize("options", [*STYLES, "--tb=line", "-p xdist -n1 -v"])
def test_pytest_in_each_style(pytest_log, options):
    log = pytest_log(options).replace("AssertionError: assert", "assert")  # As --tb=native has it.
    assert found_in(log) == PYTEST


@pytest.mark.parametrize("options", STYLES)
def test_a_failure_reads_as_an_issue_with_its_own_frames(pytest_log, options):
    failures = {failure.test: failure for failure in reported_failures(pytest_log(options))}
    text = failures[EMPTY].text
    assert read_issue(text).title == f"TestReader::test_empty[a - b] [c.d::e] - {NO_SIZE}"
    assert [frames[-2:] for frames in frames_of(text)] == [["test_empty", "read"]]
    assert "test_printed" in text
    assert "test_chain" not in text
    assert "short test summary" not in failures["tests/test_more.py::test_add"].text


def test_a_line_for_each_failure_keeps_its_place(pytest_log):
    failures = {failure.test: failure for failure in reported_failures(pytest_log("--tb=line"))}
    (frames,) = read_issue(failures["tests/test_io.py::test_chain"].text).tracebacks
    assert (frames[-1].path.endswith("shop/io.py"), frames[-1].line) == (True, 9)


@pytest.mark.parametrize("options", ["--tb=no -q", "--tb=no -v -rN"])
def test_names_alone(pytest_log, options):
    found = dict(found_in(pytest_log(options)))
    assert found.keys() | {"tests/test_broken.py"} == dict(PYTEST).keys()
    assert found["tests/test_io.py::test_chain"] == ("" if "-v" in options else CHAINED)


@pytest.mark.parametrize("options", ["--tb=auto", "--tb=native"])
def test_without_a_summary_frames_and_headings_name_the_tests(pytest_log, options):
    log = pytest_log(options).partition("short test summary")[0]
    assert [test for test, _ in found_in(log)] == [test for test, _ in PYTEST]


@pytest.mark.parametrize("way", PASTED)
def test_each_way_of_pasting(pytest_log, run, way):
    for log in (pytest_log(), pytest_log("--tb=no -q"), run("unittest discover -b -v")):
        assert reported_failures(PASTED[way](log)) == reported_failures(log) != []


def test_an_issue_that_quotes_one_section(pytest_log):
    section = re.search(r"_+ test_chain _.*?: ValueError\n", pytest_log(), re.S)[0]
    (failure,) = reported_failures(f"Loading fails\n\n```\n{section}```\nThanks")
    assert (failure.test, failure.message) == ("tests/test_io.py::test_chain", CHAINED)
    assert "Thanks" not in failure.text


def test_two_runs_in_one_log(pytest_log, run):
    assert found_in(run("unittest discover -b -v") + pytest_log()) == UNITTEST + PYTEST


def test_a_log_in_a_tests_output_is_part_of_that_failure(project, pytest_log, run):
    logs = {
        "a": pytest_log(),
        "b": pytest_log("--tb=long -q"),
        "c": pytest_log("--tb=no -q"),
        "d": run("unittest discover -b -v"),
        "e": pytest_log().partition("test_closed __")[0],  # It never ends.
        "f": pytest_log(),
    }
    project.write({f"logs/{name}.txt": log.encode() for name, log in logs.items()})
    *printed, asserted = reported_failures(run("pytest nested"))
    assert [(failure.test, failure.message) for failure in printed] == [
        (f"nested/test_outer.py::test_runs[{name}]", f"OSError: {name}") for name in logs
    ]
    assert asserted.test == "nested/test_outer.py::test_add"
    assert all("test_chain" in failure.text for failure in printed[:3])


def test_unittest(run):
    log = run("unittest discover -b -v")
    assert found_in(log) == UNITTEST
    loading = reported_failures(log)[1].text
    assert frames_of(loading) == [["load", "read"], ["test_load", "load"]]
    assert "A row is loaded." in loading
    assert "Ran 3 tests" not in reported_failures(log)[-1].text


def test_unittest_before_python_3_11(run):
    log = re.sub(r"(: (\S+) \(\S+?)\.\2\)", r"\1)", run("unittest discover -b -v"))
    assert "ERROR: test_load (unit.test_rows.Rows)\n" in log
    assert found_in(log) == UNITTEST


def test_an_error_that_a_worker_of_django_could_not_send():
    log = """
        test_load (shop.tests.Rows.test_load) failed:

            KeyError('size')

        Traceback (most recent call last):
          File "/app/shop/io.py", line 2, in read
        """
    assert found_in(dedent(log)) == [("shop.tests.Rows.test_load", "KeyError('size')")]


def test_a_long_message_is_cut():
    (failure,) = reported_failures(f"FAILED test_a.py::test_a[{'x' * 400}] - OSError: {'y ' * 400}")
    assert (len(failure.message), failure.message[-1]) == (200, "…")
    assert read_issue(failure.text).title == failure.text.splitlines()[0]


@pytest.mark.parametrize(
    "issue",
    [
        "The total is wrong",
        'Crash\n\nTraceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1',
        "In CI I see FAILED tests/test_io.py::test_add now and then",
        "pip says\n\nERROR: setup.py (shop.io)\nERROR could not run setup.py\nFAILED (errors=1)",
        "Notes on io.py\n\n______ summary ______\nAll is fine\n\n===== ERRORS =====\nNone",
        "It writes <testsuite/> and then <testsuite/>",
        "The report lacks a name\n\n```xml\n<testsuite><testcase/></testsuite>\n```",
        "The report lacks a name\n\n<testsuite><testcase/></testsuite>",
    ],
)
def test_an_ordinary_issue_has_none_and_stays_as_it_is(issue):
    assert (reported_failures(issue), as_log(issue)) == ([], issue)


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml,
        lambda xml: "\ufeff" + xml.replace("utf-8", "UTF-16", 1),
        lambda xml: re.sub(r"</?testsuites[^>]*>", "", xml).replace("\n", "\r\n"),
        lambda xml: f"The nightly run fails\n\n{xml}\n",
        lambda xml: f"{xml}\n{xml}",
    ],
    ids=["plain", "wide", "one suite", "title", "joined"],
)
def test_pytests_report(report, change):
    assert sorted(found_in(change(report))) == sorted(PYTEST)


def test_a_report_as_a_log(report):
    log = as_log(f"The nightly run fails\n\n{report}")
    assert read_issue(log).title == "The nightly run fails"
    assert CHAINED in log
    assert not re.search(r"&[lg]t;|<testcase|#x1B|test_fine|test_known", log)
    assert ["test_empty", "read"] in frames_of(log)
    assert frames_of(log).count(["test_add"]) == 2


def test_the_report_of_unittest_xml_reporting():
    trace = """<![CDATA[Traceback (most recent call last):
  File "/app/shop/io.py", line 2, in read
    return row["size"]
KeyError: 'size'
]]>"""
    cases = {
        "unit.Rows.test_sums": ("unit.Rows", "test_sums [sum] (size=1)"),
        "unit.Tables": ("", "setUpClass (unit.Tables)"),
        "unit.test_absent": ("unittest.loader._FailedTest.unit", "test_absent"),
    }
    xml = "".join(
        f'<testcase classname="{owner}" name="{name}">'
        f'<error type="KeyError" message="\'size\'">{trace}</error></testcase>'
        for owner, name in cases.values()
    )
    assert found_in(f"<testsuite>{xml}</testsuite>") == [(test, NO_SIZE) for test in cases]


def test_a_report_of_another_language():
    xml = """<testsuite xmlns="urn:junit"><testcase classname="shop.CartTest" name="total">
        <failure type="ArithmeticException" message="by zero">at Cart.total(Cart.java:3)</failure>
        <system-out>no rows</system-out></testcase></testsuite>"""
    assert as_log(xml) == (
        "shop.CartTest.total - ArithmeticException: by zero\nat Cart.total(Cart.java:3)\nno rows"
    )


def test_a_report_that_is_not_well_formed_stays_text(report):
    entity = '<!DOCTYPE a [<!ENTITY a "b">]><testsuite><error>&a;</error></testsuite>'
    for xml in (report[: report.index("</testcase>") + 11], report.replace("&amp;", "&"), entity):
        assert as_log(xml) == xml


@pytest.mark.parametrize("cases", ["", "<testcase name='a'/><testcase><skipped/></testcase>"])
def test_a_report_without_a_failure_is_refused(cases):
    with pytest.raises(InputError, match="no test failed in this JUnit XML report: "):
        as_log(f'<?xml version="1.0"?>\n<!-- Nightly -->\n<testsuites>{cases}</testsuites>')


def test_a_case_outside_any_suite():
    xml = '<testsuites><testcase name="adds"><failure message="no size"/></testcase></testsuites>'
    assert [message for _, message in found_in(xml)] == ["no size"]
