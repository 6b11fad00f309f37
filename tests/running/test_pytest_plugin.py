"""`pytest --grepo`, through the installed entry point."""

import os
import re
import subprocess
import sys

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.stored import read_latest

PLUGIN = "grepo_indexer.runs.pytest_plugin"
SIGNS = "tests/test_shop.py::Shop::test_signs"
# Each pytest that starts leaves a line.
COUNTING = "def pytest_configure():\n    with open('started', 'a') as file: file.write('one\\n')"


def run_python(shop, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=shop.path,
        env=env | {"PYTEST_ADDOPTS": "-p no:hypothesispytest"},  # It is slow to load.
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )


def run_pytest(shop, *arguments):
    return run_python(shop, "-m", "pytest", "-q", *arguments)


def suspects(done):
    """The text of the one section, which follows the failures."""
    before, after = re.split("=+ suspects =+\n", done.stdout)
    assert re.search("= (FAILURES|ERRORS) =", before)
    assert done.stderr == ""
    return after.partition("\n=")[0]


def latest(shop):
    return read_latest(Repository.find(shop.path))


def starts(shop):
    return (shop.path / "started").read_text().count("one")


def test_suspects_follow_the_failure_with_contrast(shop):
    shop.break_("write_second").add({"conftest.py": COUNTING})

    done = run_pytest(shop, "--grepo", "-W", "error", "-k", "signs")

    assert done.returncode == 1
    assert re.search(r"^[123]\. shop/render.py:11  write_second", suspects(done), re.M)
    assert "ran in the failing test and 1 of 6 passing" in suspects(done)
    assert "1 failed, 6 deselected" in done.stdout.splitlines()[-1]
    assert [failure.test.name for failure in latest(shop).failures] == [SIGNS]
    assert starts(shop) == 2


def test_workers_and_subprocesses_count(shop):
    through_a_process = """
        import subprocess, sys

        def test_half():
            code = "from shop.prices import checkout; print(checkout([(20, 3)], 'HALF'))"
            assert subprocess.check_output([sys.executable, "-c", code]) == b"30\\n"
        """
    files = {"tests/test_cli.py": through_a_process, "pytest.ini": "[pytest]\naddopts = --grepo"}
    shop.break_("rebate", "write_second").add(files | {"conftest.py": COUNTING})

    done = run_pytest(shop, "-n", "2", "--color=yes", "-k", "signs or test_cli")

    run = latest(shop)
    ran = {it.test.name: {run.sites[n].name for n in it.functions} for it in run.failures}
    assert (done.returncode, done.stdout.count(" suspects ")) == (1, 1)
    assert ran.keys() == {SIGNS, "tests/test_cli.py::test_half"}
    assert "write_second" in ran[SIGNS]
    assert "rebate" in ran["tests/test_cli.py::test_half"]
    assert "\x1b[36mshop/render.py:11" in done.stdout
    assert starts(shop) == 1 + 2 + 1


def test_under_run_it_leaves_the_ranking_to_that(shop):
    shop.break_("write_second").add({"conftest.py": COUNTING})

    found = shop.localize("python -m pytest --grepo -k signs")

    assert found["failures"][0]["tests"] == [SIGNS]
    assert " suspects " not in shop.errors
    assert starts(shop) == 2


def test_without_a_failure_it_prints_and_keeps_nothing(shop):
    done = run_pytest(shop, "--grepo")

    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(r"\.{7} +\[100%\]\n7 passed in .*\n", done.stdout)
    with pytest.raises(InputError, match="no run"):
        latest(shop)


def test_without_the_flag_it_loads_and_rewrites_nothing_more(shop):
    check = f"""
        import sys

        def test_modules(pytestconfig):
            assert pytestconfig.pluginmanager.get_plugin("grepo").__name__ == "{PLUGIN}"
            loaded = {{name for name in sys.modules if name.startswith("grepo")}}
            assert loaded == {{"grepo_indexer", "grepo_indexer.runs", "{PLUGIN}"}}
            assert sys.gettrace() is sys.getprofile() is None
            import grepo_indexer.errors
            assert "@pytest_ar" not in vars(grepo_indexer.errors)
        """
    done = run_pytest(shop.add({"test_check.py": check}), "test_check.py")

    assert done.returncode == 0, done.stdout


def test_an_error_in_collection_is_ranked(shop):
    table = "from shop.prices import refund\nTABLE = refund({})\n"
    shop.add({"shop/table.py": table, "tests/test_table.py": "import shop.table"})

    done = run_pytest(shop, "--grepo")

    assert done.returncode == pytest.ExitCode.INTERRUPTED
    assert re.search(r"^[123]\. shop/prices.py:\d+  refund", suspects(done), re.M)
    assert "interrupted" not in suspects(done)


def test_after_ctrl_c_it_runs_no_more_tests(shop):
    stop = "import signal\ndef test_stop(): signal.raise_signal(signal.SIGINT)"
    shop.break_("write_second").add({"tests/test_z.py": stop, "conftest.py": COUNTING})

    done = run_pytest(shop, "--grepo", "-k", "signs or stop")

    assert (done.returncode, starts(shop)) == (pytest.ExitCode.INTERRUPTED, 1)
    assert "write_second" in suspects(done)


def test_when_grepo_cannot_start_the_tests_still_run(shop):
    (shop.break_("write_second").path / ".git/HEAD").unlink()

    failing, passing = run_pytest(shop, "--grepo"), run_pytest(shop, "--grepo", "-k", "plain")

    assert (failing.returncode, passing.returncode, failing.stderr) == (1, 0, "")
    assert len(re.findall("^grepo: no suspects: .*git", failing.stdout, re.M)) == 1
    assert "1 failed, 6 passed" in failing.stdout
    assert "grepo" not in passing.stdout + passing.stderr


def test_a_test_that_breaks_the_observer_does_not_break_the_run(shop):
    mocking = """
        def test_mocking(monkeypatch):
            monkeypatch.setattr("marshal.dumps", None)
            assert False
        """
    shop.break_("write_second").add({"tests/test_mocking.py": mocking})

    done = run_pytest(shop, "--grepo")

    assert done.returncode == 1
    assert "2 failed, 6 passed" in done.stdout
    assert "write_second" in suspects(done)
    assert "note: the observer failed" in suspects(done)


def test_coverage_still_sees_threads(shop):
    threaded = """
        from concurrent.futures import ThreadPoolExecutor
        from shop.stock import Stock

        def test_threaded():
            with ThreadPoolExecutor() as pool:
                assert pool.submit(Stock([{"name": "a"}]).left, "a").result() is None
                assert pool.submit(Stock([{"name": "a"}]).find, "b").result() is None
        """
    shop.add({"test_threaded.py": threaded})

    done = run_pytest(
        shop, "test_threaded.py", "--grepo", "--cov=shop.stock", "--cov-fail-under=100"
    )

    assert done.returncode == 0, done.stdout


def test_the_process_is_left_as_it_was_and_can_do_it_again(shop, tmp_path):
    script = f"""if True:
        import faulthandler, os, signal, sys, threading, psutil, pytest

        def state():
            tracers = sys.gettrace(), sys.getprofile(), threading.gettrace()
            handlers = os._exit, signal.getsignal(signal.SIGURG), faulthandler.is_enabled()
            children = psutil.Process().children()
            return dict(os.environ), [*sys.meta_path], tracers, handlers, children

        os.environ["TMPDIR"] = {str(tmp_path)!r}
        assert pytest.main(["-qk", "plain"]) == 0
        before = state()
        for name, status in (("plain", 0), ("test_shop", 1)):
            assert pytest.main(["--grepo", "-qk", name]) == status
            assert state() == before, state()
        """
    done = run_python(shop.break_("write_second"), "-c", script)

    assert done.returncode == 0, done.stderr
    assert "write_second" in suspects(done)
    assert list(tmp_path.glob("grepo-*")) == []
