"""One suite, traced plainly, by pytest-xdist's workers, under coverage.py and in Python 3.9."""

import os
import shutil
import subprocess
import sys

import pytest

from grepo_indexer.history.diffs.moves import Place

REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"
FILES = {
    "shop/cart.py": '''
        from __future__ import annotations

        import asyncio
        import contextlib
        import sys

        from shop.prices import rounded, tax, total


        class Cart:
            class Line:
                def cost(self):
                    return 1

            @property
            def size(self):
                "How many."
                return 0

            def dispatch(self, name):
                return getattr(self, "on_" + name)()

            def on_pay(self):
                return total([1])


        def make_handler():
            def handler():
                return (lambda: tax(1))()

            return handler


        HANDLER = make_handler()


        @contextlib.contextmanager
        def opened():
            yield rounded(1)


        def checkout():
            with opened():
                pass


        def refund():
            with opened():
                pass


        def hot_then_cold():
            for _ in range(5000):
                tax(1)
            late()


        def late():
            tax(1)


        async def fetch():
            await asyncio.sleep(0)
            return tax(1)


        def connect():
            """Only a docstring."""


        def fail(id):
            """Fails."""
            raise ValueError(sys._getframe().f_lineno, sorted(locals()))
    ''',
    "shop/plugin.py": "def greet():\n    assert 1 + 1 == 3\n",
    "shop/fast.py": "# from numba import njit\ndef compiled():\n    return 1\n",
    "tests/conftest.py": """
        import pytest

        from shop import cart

        pytest.register_assert_rewrite("shop.plugin")


        @pytest.fixture(scope="session")
        def database():
            cart.connect()
    """,
    "tests/base.py": """
        from shop import cart


        class Shared:
            def test_inherited(self):
                self.act()
    """,
    "tests/test_cart.py": """
        import asyncio
        import threading
        import types
        import unittest

        import pytest
        from base import Shared

        from shop import cart, fast, plugin, prices


        def hide(test):
            return lambda: test()


        def pay():
            cart.Cart().dispatch("pay")


        def test_dynamic():
            pay()

        def test_nested():
            cart.HANDLER(), cart.Cart.Line().cost(), cart.Cart().size

        def test_through_a_library():
            cart.checkout(), cart.refund()

        def test_hot():
            cart.hot_then_cold()

        def test_thread():
            thread = threading.Thread(target=prices.total, args=([1],))
            thread.start()
            thread.join()

        def test_async():
            async def main():
                await asyncio.gather(cart.fetch())
            asyncio.run(main())

        def test_first_user(database): pass

        def test_second_user(database): pass

        @pytest.mark.parametrize("name", ["tax", "rounded"])
        def test_cases(name):
            assert getattr(prices, name)(5) == 5

        @hide
        def test_hidden():
            prices.tax(1)

        @pytest.mark.xfail
        def test_expected():
            assert prices.tax(1) == 7

        @pytest.mark.skip
        def test_skipped(): pass

        def test_inner_session(tmp_path):
            inner = tmp_path / "test_inner.py"
            inner.write_text("from shop.prices import tax\\ndef test(): assert not tax(1)")
            assert pytest.main([str(inner), "-qq", "--tb=no", "-p", "no:cacheprovider"]) == 1

        def test_behaviour():
            with pytest.raises(ValueError) as caught:
                cart.fail(1)
            with open(cart.__file__) as file:
                last_line = len(file.readlines())
            assert caught.value.args == (last_line, ["id"])
            assert (cart.fail.__doc__, cart.connect.__doc__) == ("Fails.", "Only a docstring.")
            assert not [name for name in vars(cart) if "grepo" in name]
            assert fast.compiled.__code__.co_names == ()
            elsewhere = {"__builtins__": {"NameError": NameError, "ValueError": ValueError}}
            assert types.FunctionType(prices.tax.__code__, elsewhere)(5) == 1

        def test_rewritten():
            with pytest.raises(AssertionError, match="== 3"):
                plugin.greet()

        class TestTax(Shared):
            def act(self):
                prices.tax(1)

        class TestRounded(Shared):
            def act(self):
                prices.rounded(1)

        class Classic(unittest.TestCase):
            @classmethod
            def setUpClass(cls):
                cart.connect()

            def setUp(self):
                prices.tax(1)

            def test_one(self): pass

            def test_two(self): pass
    """,
}
WAYS = {
    "plain": [],
    "xdist": ["-p", "xdist.plugin", "-n", "2"],
    "coverage": ["-p", "pytest_cov.plugin", "--cov=shop", "--cov-branch"],
    "python3.9": [],
}


def old_python():
    python = shutil.which("python3.9")
    if (
        not python
        or subprocess.run([python, "-c", "import pytest"], capture_output=True).returncode
    ):
        (pytest.fail if REQUIRED else pytest.skip)("no python3.9 with pytest is on the PATH")
    return python


@pytest.fixture(scope="module", params=WAYS)
def traced(request, make_project):
    python = old_python() if request.param == "python3.9" else sys.executable
    project = make_project(FILES)
    project.output = project.run("trace", "--python", python, "--", *WAYS[request.param]).stdout
    return project


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("test_dynamic", {"Cart.dispatch": 1, "Cart.on_pay": 2, "total": 3, "rounded": 4}),
        ("test_nested", {"make_handler": 1, "tax": 2, "Cart.Line.cost": 1, "Cart.size": 1}),
        ("test_thread", {"total": 0, "rounded": 0}),
        ("test_async", {"fetch": 1, "tax": 2}),
        ("test_first_user", {"connect": 1}),
        ("test_second_user", {"connect": 1}),
        ("test_cases", {"tax": 1, "rounded": 1}),
        ("test_hidden", {"tax": 1}),
        ("test_skipped", None),
        ("test_inner_session", {"tax": 1}),
        ("test_rewritten", {"greet": 1}),
        ("Classic.test_one", {"connect": 1, "tax": 1}),
        ("Classic.test_two", {"connect": 1, "tax": 1}),
    ],
)
def test_what_a_test_ran_and_how_directly(traced, test, expected):
    assert traced.coverage(f"tests/test_cart.py::{test}") == expected


def test_an_inherited_test_is_where_it_is_defined(traced):
    assert traced.coverage("tests/base.py::Shared.test_inherited") == {"tax": 1, "rounded": 1}


def test_who_called_whom(traced):
    def names(question, path, name):
        return traced.ask(lambda t: [p.name for p in getattr(t, question)(Place(path, name))])

    assert names("callees", "shop/cart.py", "Cart.dispatch") == ["Cart.on_pay"]
    assert names("callers", "shop/cart.py", "opened") == ["checkout", "refund"]
    assert names("callers", "shop/prices.py", "rounded") == ["opened", "total"]


def test_a_late_caller_of_a_hot_function_is_seen(traced):
    callees = traced.ask(lambda traces: traces.callees(Place("shop/cart.py", "late")))

    assert callees == [Place("shop/prices.py", "tax")]


def test_only_the_test_that_fails_untraced_fails(traced):
    assert traced.failing() == ["test_cases"]
    assert traced.output.endswith("Traced 19 tests (1 failing), which ran 17 functions.\n")


def test_no_prologue_is_left_in_the_project(traced):
    cached = list(traced.path.rglob("__pycache__/*.pyc"))

    assert cached
    assert [path for path in cached if b"__grepo_" in path.read_bytes()] == []
    assert traced.repo.git("status", "--porcelain") == ""


def test_fixtures_of_one_name_are_told_apart(make_project):
    fixture = "import pytest\nfrom shop import prices\n@pytest.fixture(scope='session')\n"
    project = make_project(
        {
            "tests/conftest.py": fixture + "def db(): prices.tax(1)\n",
            "tests/test_a.py": "def test_a(db): pass\n",
            "tests/test_b.py": fixture + "def db(): prices.rounded(1)\ndef test_b(db): pass\n",
            "tests/test_c.py": "def test_c(db): pass\n",
            "tests/test_d.py": fixture + "def db(db): prices.rounded(1)\ndef test_d(db): pass\n",
        }
    )
    project.run("trace")

    ran = [sorted(project.coverage(f"tests/test_{name}.py::test_{name}")) for name in "abcd"]
    assert ran == [["tax"], ["rounded"], ["tax"], ["rounded", "tax"]]
