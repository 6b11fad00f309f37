import json
import os
import shutil
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_indexer.runs.commands.launch import Launch
from grepo_indexer.runs.commands.observing import observe

REQUIRED = os.environ.get("GREPO_TEST_TOOLS") == "required"  # Read before it is hidden from tests.
# Correct. `break_` plants one of FAULTS.
SHOP = {
    ".gitignore": "__pycache__\n.pytest_cache\n",
    "shop/__init__.py": "",
    "shop/render.py": """
        def render(item):
            return WRITERS[type(item).__name__](item)


        def write_first(item):
            return "[" + ", ".join(render(part) for part in item) + "]"


        def write_second(item):
            if item < 0:
                return f"minus {-item}"
            return str(item)


        def write_third(item):
            return "'" + item + "'"


        WRITERS = {"list": write_first, "int": write_second, "str": write_third}
        """,
    "shop/prices.py": """
        def checkout(items, code=None):
            net = subtotal(items)
            return net - rebate(net, code)


        def subtotal(items):
            total = 0
            for price, count in items:
                total += price * count
            return total


        def rebate(net, code):
            if code == "HALF":
                return net // 2
            if code == "TEN":
                return 10
            return 0


        def refund(order):
            return -order["paid"]
        """,
    "shop/stock.py": """
        class Stock:
            def __init__(self, shelves):
                self.shelves = shelves

            def find(self, name):
                for shelf in self.shelves:
                    if shelf["name"] == name.lower():
                        return shelf
                return None

            def left(self, name):
                shelf = self.find(name)
                return shelf.get("count")
        """,
    "tests/__init__.py": "",
    "tests/test_shop.py": """
        import unittest

        from shop.prices import checkout
        from shop.render import render
        from shop.stock import Stock


        class Shop(unittest.TestCase):
            def test_plain(self):
                self.assertEqual(checkout([(20, 3)]), 60)

            def test_ten(self):
                self.assertEqual(checkout([(20, 3)], "TEN"), 50)

            def test_half(self):
                self.assertEqual(checkout([(20, 3)], "HALF"), 30)

            def test_words(self):
                assert render(["a", 1]) == "['a', 1]"

            def test_signs(self):
                assert render([4]) == "[4]"
                text = render(["a", -5])
                assert text == "['a', minus 5]"

            def test_left(self):
                assert Stock([{"name": "pen", "count": 7}]).left("pen") == 7

            def test_any_case(self):
                assert Stock([{"name": "pen", "count": 7}]).left("Pen") == 7
        """,
}
FAULTS = {
    "rebate": ("shop/prices.py", "net // 2", "net // 3"),
    "write_second": ("shop/render.py", "minus {-item}", "minus {item}"),
    "Stock.find": ("shop/stock.py", "name.lower()", "name"),
}


class Shop:
    def __init__(self, repo):
        self.repo, self.path = repo, repo.path

    def break_(self, *names, commit=True):
        """A committed fault is followed by another commit, so that it is no recent work."""
        for name in names:
            path, right, wrong = FAULTS[name]
            (self.path / path).write_text((self.path / path).read_text().replace(right, wrong))
        if commit:
            self.add({})
        return self

    def add(self, files):
        self.repo.commit(files)
        self.repo.commit()
        return self

    def observe(self, *arguments, python=sys.executable, **how):
        with closing(Index(self.path)) as index:
            return observe(index, [python, *arguments], Launch(self.path, **how))

    def grepo(self, *arguments, **how):
        command = [sys.executable, "-m", "grepo", *arguments]
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        return subprocess.Popen(
            command,
            cwd=self.path,
            env=os.environ | {"PATH": path},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **{"stdin": subprocess.DEVNULL, **how},
        )

    def localize(self, command, *arguments):
        process = self.grepo("localize", "--json", "--run", command, *arguments)
        output, self.errors = process.communicate()
        assert process.returncode == 0, self.errors
        return json.loads(output)


@pytest.fixture
def shop(make_repo):
    return Shop(make_repo(SHOP))


@pytest.fixture(params=["current", "python3.9", "python3.13"])
def python(request):
    """The oldest that can be observed, and one that has sys.monitoring. They lack grepo."""
    found = sys.executable if request.param == "current" else shutil.which(request.param)
    if not found or subprocess.run([found, "-c", "import pytest"], capture_output=True).returncode:
        (pytest.fail if REQUIRED else pytest.skip)(f"no {request.param} with pytest is on the PATH")
    return found
