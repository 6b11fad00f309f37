"""Odd runs: the observer leaves the program as it is, and contrast keeps to what was allowed."""

import os

import pytest

from grepo_indexer.runs.commands.run import End

PYTEST = ("-m", "pytest", "-q")
SIGNS = "tests/test_shop.py::Shop::test_signs"
WIPES = """
    import unittest

    from shop.render import render


    class Live(unittest.TestCase):
        def test_words(self):
            open("wiped", "w").close()
            assert render([4]) == "[4]"
    """


@pytest.mark.parametrize(
    ("options", "conftest"),
    [
        (["--ignore=tests/test_live.py"], ""),
        (["--ignore-glob=*_live.py"], ""),
        ([], "collect_ignore = ['test_live.py']\n"),
    ],
)
def test_contrast_leaves_out_an_ignored_file(shop, options, conftest):
    shop.break_("write_second").add({"tests/test_live.py": WIPES, "tests/conftest.py": conftest})
    run = shop.observe(*PYTEST, *options, SIGNS)
    assert not (shop.path / "wiped").exists()
    assert len(run.passed) == 6


def test_contrast_leaves_out_a_namesake_in_another_folder(shop):
    shop.break_("write_second").add({"live/__init__.py": "", "live/test_live.py": WIPES})
    run = shop.observe("-m", "unittest", "-k", "signs")
    assert not (shop.path / "wiped").exists()
    assert len(run.passed) == 6


def test_an_option_that_rewrites_files_may_come_from_the_environment(shop):
    conftest = "def pytest_addoption(parser): parser.addoption('--snapshot-update', nargs=1)\n"
    shop.break_("write_second").add({"conftest.py": conftest})
    run = shop.observe(*PYTEST, SIGNS, env=os.environ | {"PYTEST_ADDOPTS": "--snapshot-update=1"})
    assert (run.failures[0].test.name, run.passed) == (SIGNS, [])


def test_contrast_keeps_a_log_file_of_the_configuration(shop):
    conftest = """
        import logging

        def pytest_runtest_call(item):
            logging.getLogger().warning(item.name)
        """
    files = {"pytest.ini": "[pytest]\nlog_file = run.log\n", "conftest.py": conftest}
    assert shop.break_("write_second").add(files).observe(*PYTEST, SIGNS).passed
    (line,) = (shop.path / "run.log").read_text().splitlines()
    assert line.endswith("test_signs")


def test_an_error_in_set_up_class_is_a_failure(shop, python):
    test = """
        import unittest

        from shop.prices import refund


        class Refunds(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                refund({})

            def test_any(self):
                pass
        """
    run = shop.add({"tests/test_refunds.py": test}).observe("-m", "unittest", python=python)
    (failure,) = run.failures
    assert failure.test.name == "tests/test_refunds.py::Refunds::setUpClass"
    assert (failure.error, failure.stacks[-1][-1].name) == ("KeyError", "refund")
    assert (len(run.passed), run.notes) == (7, [])


def test_a_runner_that_fails_outside_its_tests_says_so(shop):
    shop.add({"tests/test_broken.py": "from shop.prices import refund\nrefund({})\n"})
    run = shop.observe(*PYTEST, "--continue-on-collection-errors")
    assert run.notes == ["no test failed, but the command ended with status 1"]


def test_the_observer_calls_no_mock_of_a_path_function(shop, python):
    script = """
        from unittest.mock import patch

        with patch("os.path.abspath") as one, patch("os.lstat", side_effect=KeyError) as other:
            from shop.prices import checkout

            checkout([])
        print("calls:", one.call_count, other.call_count)
        """
    run = shop.add({"main.py": script}).observe("main.py", python=python)
    assert run.output == "calls: 0 0"
    assert "checkout" in {run.sites[it].name for it in run.failures[0].functions}


def test_an_empty_entry_of_the_search_path_is_the_current_folder(shop):
    shop.add({"tools/main.py": "import shop.prices\n"})
    run = shop.observe("tools/main.py", env=os.environ | {"PYTHONPATH": f"{os.pathsep}lib"})
    assert run.failures[0].end is End.FINISHED


def test_a_module_may_have_the_name_of_one_that_the_observer_uses(shop, python):
    shop.add({"ast.py": "NAME = 'tree'\n", "main.py": "import ast\nprint(ast.NAME)\n"})
    run = shop.observe("main.py", python=python)
    assert (run.output, run.notes) == ("tree", [])
