"""The suspects of a failed job."""

import subprocess
import sys

from grepo.action.reports import failures_in
from grepo_model.issue.formats.junit import read_report
from grepo_model.request import MAX_ISSUE_CHARACTERS

FAILING = """
    from shop.prices import unit_price


    def test_nothing_bought():
        assert unit_price(6, 0) == 0
"""


def suite(*cases):
    return f'<testsuite name="all">{"".join(cases)}</testsuite>'


def case(name, inner=""):
    return f'<testcase classname="Cart" name="{name}">{inner}</testcase>'


def failed(patterns):
    report, problems = failures_in(list(map(str, patterns)))
    assert len(report) <= MAX_ISSUE_CHARACTERS
    return [failure.test for failure in read_report(report).failures], problems


def test_a_failed_jobs_suspects_go_to_its_summary(job, hub, checkout):
    checkout.write({"tests/test_zero.py": FAILING})
    pytest = [sys.executable, "-m", "pytest", "--junitxml=out/unit/junit.xml"]
    subprocess.run(pytest, cwd=checkout.path, capture_output=True)

    code, _ = job("pull_request", junit="out/**/*.xml\nmissing.xml\n")

    summary = job.summary.read_text()
    assert (code, hub.requests, job.saved) == (0, [], [])
    assert "test_nothing_bought`" in summary
    assert f"1. `unit_price` in [`shop/prices.py:3`]({hub.url}/acme/shop/blob/" in summary
    assert "> Note: no file matches missing.xml" in summary


def test_a_job_that_failed_elsewhere_gets_none(job, checkout):
    checkout.write({"junit.xml": suite(case("passes"))})

    code, log = job("push", junit="junit.xml")

    assert (code, job.summary.read_text()) == (0, "")
    assert "No failed test was read" in log


def test_only_the_failures_of_large_reports_count(tmp_path):
    passing = (case(f"passes{n}", f"<system-out>{'x' * 1000}</system-out>") for n in range(2000))
    wordy = case("sums", f"<failure message='no'>{'long ' * 300_000}</failure>")
    (tmp_path / "a.xml").write_text(suite(*passing, wordy))
    (tmp_path / "b.xml").write_text(suite(case("sümmed", "<error message='no'/>")), "utf-16")
    (tmp_path / "c.xml").write_text(suite(case("cut"))[:30])

    tests, (problem,) = failed([tmp_path / "*.xml", tmp_path / "a.xml"])

    assert tests == ["Cart.sums", "Cart.sümmed"]
    assert "c.xml is not read" in problem


def test_a_case_outside_any_suite_counts(tmp_path):
    alone, inner = (case(name, "<failure message='no'/>") for name in ("alone", "inner"))
    (tmp_path / "a.xml").write_text(f"<testsuites>{alone}{suite(inner)}</testsuites>")

    assert failed([tmp_path / "a.xml"]) == (["Cart.alone", "Cart.inner"], [])


def test_too_many_failures_are_cut_with_a_note(tmp_path):
    cases = (case(f"t{n}", f"<failure>{'x' * 40_000}</failure>") for n in range(30))
    (tmp_path / "a.xml").write_text(suite(*cases))

    tests, problems = failed([tmp_path / "a.xml"])

    assert problems == [f"only the first {len(tests)} of 30 failures are read"]
