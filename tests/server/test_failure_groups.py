"""From a real log or report to its groups of failures, and to what was just worked on."""

import os
import subprocess
import sys

import pytest

from grepo import Localizer

SOURCES = {
    ".gitignore": "__pycache__\n*.xml\n",
    "depot/__init__.py": "",
    "depot/prices.py": """
        def unit_price(cost, count):
            return cost / count


        def discount(price, percent):
            return price * (100 - percent) / 100


        def invoice_total(lines):
            return sum(unit_price(cost, count) for cost, count in lines)
        """,
    "depot/labels.py": """
        def street_line(address):
            return address["street"].upper()


        def postcode_line(address):
            return address.get("postcode", "")


        def render_label(address):
            return street_line(address) + postcode_line(address)
        """,
    "depot/stock.py": """
        def oldest_batch(batches):
            return sorted(batches)[0]


        def shelf_weight(weights):
            return sum(map(rounded, weights))


        def rounded(value):
            return int(value + 0.5)
        """,
    "tests/test_depot.py": """
        import unittest

        from depot import labels, prices, stock


        class TestDepot(unittest.TestCase):
            def test_price_of_sample(self):
                prices.unit_price(3, 0)

            def test_price_of_nothing(self):
                prices.invoice_total([(3, 0)])

            def test_post_box(self):
                labels.render_label({})

            def test_sold_out(self):
                stock.oldest_batch([])

            def test_shelf(self):
                self.assertEqual(stock.shelf_weight([1.6]), 2)
        """,
    "tests/__init__.py": "",
}
FAULTS = {
    "unit_price": {"test_price_of_sample", "test_price_of_nothing"},
    "street_line": {"test_post_box"},
    "oldest_batch": {"test_sold_out"},
}
TRUNCATING = {"depot/stock.py": SOURCES["depot/stock.py"].replace(" + 0.5", "")}


def log_of(repo, arguments):
    return subprocess.run(
        [sys.executable, "-B", "-m", *arguments.split()],
        cwd=repo.path,
        env=os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ).stdout


def localize(repo, text):
    with Localizer(repo.path) as localizer:
        return localizer.localize(text).to_dict()


def names(results):
    return [result["name"] for result in results]


def members(group):
    return {test.replace("::", ".").rpartition(".")[2] for test in group["tests"]}


def assert_a_group_for_each_fault(answer):
    groups = answer["failures"]
    assert sorted(map(sorted, map(members, groups))) == sorted(map(sorted, FAULTS.values()))
    for function, tests in FAULTS.items():
        (group,) = (group for group in groups if members(group) == tests)
        assert function in names(group["results"][:3])
    assert set(names(answer["results"][:3])) == {group["results"][0]["name"] for group in groups}
    assert not [note for note in answer["notes"] if "taken for a test" in note]
    assert groups[0]["message"] == "ZeroDivisionError: division by zero"


def rounding(answer):
    (result,) = (result for result in answer["results"] if result["name"] == "rounded")
    history = [reason["text"] for reason in result["reasons"] if reason["kind"] == "history"]
    return result["score"], history


@pytest.fixture(scope="module")
def depot(make_repo):
    return make_repo(SOURCES)


@pytest.mark.parametrize("runner", ["pytest", "pytest --tb=native", "pytest --tb=line", "unittest"])
def test_three_faults_give_three_groups(depot, runner):
    assert_a_group_for_each_fault(localize(depot, log_of(depot, runner)))


def test_so_does_a_report_in_a_file(depot, grepo):
    log_of(depot, "pytest --junitxml=report.xml")
    assert_a_group_for_each_fault(grepo.json("localize", "--file", "report.xml", cwd=depot.path))


def test_a_report_of_a_run_that_passed_is_refused(depot, grepo):
    log_of(depot, "pytest -k shelf --junitxml=passed.xml")
    assert "no test failed" in grepo.refusal("localize", "--file", "passed.xml", cwd=depot.path)


def test_failures_of_one_fault_are_one_group(depot):
    answer = localize(depot, log_of(depot, "pytest -k price"))
    (group,) = answer["failures"]
    assert members(group) == FAULTS["unit_price"]
    assert "unit_price" in names(group["results"][:3])
    assert names(answer["results"])[:3] == names(group["results"])[:3]


def test_an_issue_has_no_groups(depot):
    assert localize(depot, "The unit price of a free sample divides by zero")["failures"] == []


@pytest.mark.parametrize("is_committed", [False, True])
def test_recent_work_rises_for_a_log_and_not_for_an_issue(make_repo, is_committed):
    repo = make_repo(SOURCES)
    repo.git("switch", "-qc", "work")
    repo.write(TRUNCATING)
    expected = "changed, and not committed yet"
    if is_committed:
        expected = f"changed lately, in {repo.commit(message='Tidy')[:12]} (Tidy)"
    log, issue = log_of(repo, "pytest -k shelf"), "The weight of a shelf is too low"
    lifted, from_issue = localize(repo, log), localize(repo, issue)
    assert expected in rounding(lifted)[1]
    assert "rounded" in names(lifted["results"][:3])
    assert expected not in rounding(from_issue)[1]

    if not is_committed:
        repo.commit(message="Tidy")
    repo.git("branch", "-f", "main")  # The same code, and no longer work in hand.
    score, history = rounding(localize(repo, log))
    assert score < rounding(lifted)[0]
    assert expected not in history
    if is_committed:
        assert localize(repo, issue) == from_issue
