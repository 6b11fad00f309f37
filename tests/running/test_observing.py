"""What the observer finds in real runs."""

import gzip
import json
import sys

import pytest

from grepo_indexer.errors import InputError
from grepo_indexer.git.repository import Repository
from grepo_indexer.runs.commands.run import End, Stage, lines_of
from grepo_indexer.runs.commands.stored import keep_latest, read_latest, read_run, write_run

PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider")


def names(run, functions):
    return [run.sites[it].name for it in functions if run.sites[it].path.startswith("shop/")]


def marked(run, mark):
    return names(run, run.failures[0].marks.get(mark, ()))


@pytest.mark.parametrize(
    "runner",
    [(*PYTEST, "-k", "signs"), ("-m", "unittest", "tests.test_shop.Shop.test_signs")],
    ids=["pytest", "unittest"],
)
def test_a_failing_test_has_its_stages_lines_and_nearest_passing_tests(shop, python, runner):
    run = shop.break_("write_second").observe(*runner, python=python)
    (failure,) = run.failures
    assert failure.test.name == "tests/test_shop.py::Shop::test_signs"
    assert (failure.end, failure.error, failure.is_whole) == (End.FAILED, "AssertionError", True)
    assert failure.source == 'text = render(["a", -5])\nassert text == "[\'a\', minus 5]"\n'

    def lines(stage):
        (ran,) = (
            it for f, it in failure.stages[stage].items() if names(run, [f]) == ["write_second"]
        )
        return {lines_of(arc)[1] for arc in ran.arcs} - {0}

    assert (lines(Stage.CHECKED), lines(Stage.FEEDING)) == ({10, 12}, {10, 11})
    assert names(run, failure.stages[Stage.FAILING]) == []
    assert len(run.passed) == 6
    assert run.notes == []


def test_the_wrong_value_is_followed_to_where_it_was_made(shop):
    run = shop.break_("write_second").observe(*PYTEST, "-k", "signs", contrast=0)
    assert marked(run, "wrong_maker") == ["write_first"]
    assert marked(run, "wrong_passed") == ["write_first", "render"]
    assert marked(run, "piece_origin") == ["write_second"]
    assert "write_third" in marked(run, "piece_right")
    assert run.passed == []


def test_a_none_in_the_error_is_followed_too(shop):
    run = shop.break_("Stock.find").observe(*PYTEST, "-k", "any_case", contrast=0)
    assert marked(run, "none_origin") == marked(run, "used_origin") == ["find"]
    assert marked(run, "returned")[0] == "find"


def test_a_swallowed_exception_and_imports_are_told_apart(shop):
    lazy = "def table():\n    return {}\n\n\nTABLE = table()\n"
    careful = """
        from shop.prices import refund

        def careful():
            import shop.lazy
            try:
                return refund({})
            except KeyError:
                return 0
        """
    shop.add({"shop/lazy.py": lazy, "shop/careful.py": careful})
    run = shop.observe("-c", "from shop.careful import careful; print(careful())")
    (failure,) = run.failures
    assert (failure.end, run.output) == (End.FINISHED, "0")
    assert (marked(run, "swallowed"), marked(run, "raised_unheard")) == (["careful"], ["refund"])
    assert sorted(names(run, failure.functions)) == ["careful", "refund"]
    assert "table" in names(run, failure.imported)


def test_no_code_of_a_value_is_run_and_none_is_kept_alive(shop, python):
    touchy = """
        class Meta(type):
            def __eq__(cls, other): print("TOUCHED")
            def __hash__(cls): print("TOUCHED"); return 1

        class Touchy(metaclass=Meta):
            def __init__(self, size): self.size = size
            def __repr__(self): print("TOUCHED"); return ""
            def __eq__(self, other): print("TOUCHED")
            def __hash__(self): print("TOUCHED"); return 1
            def __bool__(self): print("TOUCHED"); return True
            def __getattr__(self, name): print("TOUCHED")
            def __del__(self): print("freed", self.size)
            __class__ = property(lambda self: print("TOUCHED"))

        def make(size):
            return [Touchy(size)]
        """
    script = """
        from shop.touchy import make
        def assert_same(one, other):
            raise AssertionError
        make(3)
        print("after")
        assert_same(make(40), make(50))
        """
    shop.add({"shop/touchy.py": touchy}).repo.write({"repro.py": script})
    run = shop.observe("repro.py", python=python)
    assert "TOUCHED" not in run.output
    assert run.output.startswith("freed 3\nafter\n")
    assert marked(run, "wrong_maker") == ["__init__", "make"]


ELSEWHERE = """
    import multiprocessing, subprocess, sys
    from concurrent.futures import ThreadPoolExecutor
    from shop.prices import refund, subtotal

    def test_elsewhere():
        with ThreadPoolExecutor() as pool:
            pool.submit(subtotal, []).result()
        child = multiprocessing.get_context("fork").Process(target=refund, args=({"paid": 1},))
        child.start()
        child.join()
        code = "from shop.stock import Stock; Stock([]).left('pen')"
        assert subprocess.run([sys.executable, "-c", code]).returncode == 0
    """


@pytest.mark.parametrize("workers", [(), ("-n", "2")], ids=["alone", "xdist"])
def test_threads_subprocesses_and_workers_count(shop, workers):
    run = shop.add({"tests/test_elsewhere.py": ELSEWHERE}).observe(*PYTEST, *workers)
    (failure,) = run.failures
    assert {"subtotal", "refund", "find", "left"} <= set(names(run, failure.functions))
    assert failure.stacks[0][-1].name == "left"
    assert len(run.passed) == 7


def test_after_a_long_loop_functions_are_still_noted(shop, python):
    script = """
        from shop.prices import rebate, refund
        def spin():
            for _ in range(2_500_000):
                rebate(0, None)
        spin()
        refund({})
        """
    shop.repo.write({"repro.py": script})
    run = shop.observe("repro.py", python=python)
    (failure,) = run.failures
    assert (failure.error, failure.is_whole) == ("KeyError", False)
    assert sorted(names(run, failure.functions)) == ["rebate", "refund"]


def test_what_one_test_called_in_a_long_loop_is_noted_in_the_next_too(shop, python):
    tests = """
        from shop.prices import rebate
        def test_long():
            for _ in range(2_500_000):
                rebate(0, None)
        def test_next():
            assert rebate(0, None) == 1
        """
    shop.add({"tests/test_long.py": tests})
    run = shop.observe(*PYTEST, "tests/test_long.py", python=python, contrast=0)
    (failure,) = run.failures
    assert (names(run, failure.functions), failure.is_whole) == (["rebate"], False)


def test_coverage_keeps_its_tracer_and_the_failure_is_followed_again(shop):
    shop.break_("rebate")
    run = shop.observe(*PYTEST, "-k", "half", "--cov=shop", "--cov-report=json", "--junitxml=r.xml")
    covered = json.loads((shop.path / "coverage.json").read_text())["files"]["shop/prices.py"]
    assert {15} == {15, 17} & set(covered["executed_lines"])  # Only the user's own test.
    assert (shop.path / "r.xml").read_text().count("<testcase") == 1
    assert run.failures[0].is_whole
    assert len(run.passed) == 6


@pytest.mark.parametrize(
    ("options", "passed"),
    [(("-k", "half"), 7), (("-m", "not costly", "-k", "half"), 6), (("-k", "not costly"), 6)],
)
def test_contrast_keeps_to_the_folder_and_to_what_was_excluded(shop, options, passed):
    test = (
        "import pytest, shop.prices\n@pytest.mark.costly\ndef test_far(): shop.prices.checkout([])"
    )
    shop.break_("rebate").add({"tests/test_costly.py": test, "tests/live/test_live.py": test})
    run = shop.observe(*PYTEST, "tests/test_shop.py", *options)
    assert len(run.passed) == passed
    assert all("live" not in it.test.path for it in run.passed)


def test_only_the_runner_is_run_again_and_not_the_script_around_it(shop):
    script = f"echo ran >> log; {sys.executable} -m pytest -k half"
    run = shop.break_("rebate").observe("-c", script, python="sh")
    assert (shop.path / "log").read_text() == "ran\n"
    assert len(run.passed) == 6
    failed = json.loads((shop.path / ".pytest_cache/v/cache/lastfailed").read_text())
    assert list(failed) == ["tests/test_shop.py::Shop::test_half"]


def test_an_option_that_rewrites_files_is_not_given_to_other_tests(shop):
    option = (
        "def pytest_addoption(parser): parser.addoption('--update-golden', action='store_true')"
    )
    shop.break_("rebate").add({"conftest.py": option})
    assert shop.observe(*PYTEST, "-k", "half", "--update-golden").passed == []


def test_nor_is_one_from_the_configuration(shop):
    option = "def pytest_addoption(parser): parser.addoption('--regen', action='store_true')"
    shop.break_("rebate").add({"conftest.py": option, "pytest.ini": "[pytest]\naddopts = --regen"})
    assert shop.observe(*PYTEST, "-k", "half").passed == []


def test_endless_recursion_ends_on_the_line_of_its_call(shop):
    shop.add({"shop/deep.py": "def deep(n):\n    return deep(n + 1)\n"})
    (failure,) = shop.observe("-c", "from shop.deep import deep; deep(0)").failures
    assert (failure.error, failure.stacks[-1][-1][:3]) == (
        "RecursionError",
        ("shop/deep.py", 2, "deep"),
    )


def test_a_runner_of_djangos_kind(shop):
    runner = """
        import sys, unittest
        suite = unittest.defaultTestLoader.loadTestsFromNames(sys.argv[1:])
        sys.exit(not unittest.TextTestRunner().run(suite).wasSuccessful())
        """
    shop.break_("rebate").add({"runtests.py": runner})
    run = shop.observe("runtests.py", "tests.test_shop.Shop.test_half")
    assert [it.test.function for it in run.failures] == ["test_half"]
    assert marked(run, "wrong_maker") == ["checkout"]
    assert len(run.passed) == 6


def test_the_environments_own_sitecustomize_still_runs(shop, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('theirs')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert shop.observe("-c", "import shop.prices").output == "theirs"


def test_a_kept_run_is_private_and_holds_no_value(shop, monkeypatch):
    monkeypatch.setenv("SECRET", "hunter2-in-env")
    script = """
        import os, sys
        from shop.render import render
        print(render(sys.argv[1]))
        raise ValueError(render(os.environ["SECRET"]))
        """
    shop.repo.write({"repro.py": script})
    run, repository = shop.observe("repro.py", "hunter2-argument"), Repository.find(shop.path)
    assert "hunter2" in run.failures[0].message
    keep_latest(repository, run)
    (file,) = shop.path.glob(".git/grepo/runs/*")
    assert b"hunter2" not in gzip.decompress(file.read_bytes())
    assert file.stat().st_mode & 0o077 == 0
    assert read_latest(repository).failures[0].stages == run.failures[0].stages


def test_nor_does_the_name_of_a_case(shop):
    test = (
        "import pytest\n@pytest.mark.parametrize('key', ['hunter' + '2'])\ndef test_key(key): 1 / 0"
    )
    run = shop.add({"tests/test_key.py": test}).observe(*PYTEST, contrast=0)
    assert run.failures[0].test.name.endswith("[hunter2]")
    keep_latest(repository := Repository.find(shop.path), run)
    assert read_latest(repository).failures[0].test.name == "tests/test_key.py::test_key"


def test_a_run_reads_back_whole_and_a_newer_or_damaged_one_is_refused(shop, tmp_path):
    run, file = shop.break_("rebate").observe(*PYTEST), tmp_path / "run.gz"
    write_run(file, run)
    assert read_run(file) == run
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot read the run"):
        read_run(file)
    file.write_bytes(gzip.compress(b'{"format": 2}'))
    with pytest.raises(InputError, match="has format 2: upgrade"):
        read_run(file)
