import json
import os
import subprocess
import sys
import sysconfig
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

SHOP = {
    "README.md": "A shop.\n",
    "shop/__init__.py": "",
    "shop/cart.py": """
        from shop.prices import unit_price


        class Cart:
            def __init__(self, lines):
                self.lines = lines

            @property
            def size(self):
                return len(self.lines)

            def total(self):
                return sum(unit_price(cost, count) for cost, count in self.lines)


        class GiftCart(Cart):
            def total(self):
                return super().total() + self.size
    """,
    "shop/prices.py": """
        def unit_price(cost, count):
            cost = float(cost)
            return cost / count


        def format_currency(amount):
            return f"{amount:.2f} EUR"
    """,
    "shop/mail/send.py": """
        def send_receipt(address, cart):
            if "@" not in address:
                raise ValueError("cannot deliver a receipt without a mailbox")
            return address, cart
    """,
    "tests/test_prices.py": """
        from shop.prices import unit_price


        def test_unit_price():
            assert unit_price(6, 3) == 2
    """,
}

CRASH = """\
unit_price raises ZeroDivisionError when count is zero

Traceback (most recent call last):
  File "/srv/app/shop/cart.py", line 13, in total
    return sum(unit_price(cost, count) for cost, count in self.lines)
  File "/srv/app/shop/prices.py", line 3, in unit_price
    return cost / count
ZeroDivisionError: float division by zero
"""


class Command:
    """The installed `grepo`, run as a process."""

    path = str(Path(sysconfig.get_path("scripts")) / "grepo")

    def __call__(self, *arguments, cwd, stdin=b"", env=None):
        done = subprocess.run(
            [self.path, *arguments],
            cwd=cwd,
            input=stdin,
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=300,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def text(self, *arguments, **options):
        done = self(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def refusal(self, *arguments, code=2, **options):
        """The one line that a failed command prints."""
        done = self(*arguments, **options)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (code, "", 1), done.stderr
        return done.stderr.strip()

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([self.path, *arguments], **pipes | options)


@pytest.fixture(scope="session")
def grepo():
    return Command()


@pytest.fixture(scope="session")
def crash():
    """A report on the shop, whose fix plainly belongs in `unit_price`."""
    return CRASH


@pytest.fixture(scope="session")
def make_shop(make_repo):
    """`make_shop(files)` commits a small project, with these files added."""
    return lambda files=None, path=None: make_repo(SHOP | (files or {}), path)


@pytest.fixture
def shop(make_shop):
    return make_shop()


@pytest.fixture
def large_shop(make_shop):
    """Has enough files for indexing to show its progress."""
    return make_shop({f"shop/part{n}.py": f"def part{n}():\n    return {n}\n" for n in range(30)})


@pytest.fixture
def old_shop(shop):
    """Has more commits than a server reads while a query waits. Each edits `tax`."""
    commits = ["reset refs/heads/main\nfrom refs/heads/main^0\n"]
    for number in range(150):
        message, code = (
            f"Fix the price when count is {number}",
            f"def tax():\n    return {number}\n",
        )
        commits.append(
            f"commit refs/heads/main\ncommitter A <a@example.com> {1_700_000_000 + number} +0000\n"
            f"data {len(message)}\n{message}\nM 644 inline shop/tax.py\ndata {len(code)}\n{code}\n"
        )
    stream = "".join(commits).encode()
    subprocess.run(["git", "fast-import", "--quiet"], cwd=shop.path, input=stream, check=True)
    shop.git("reset", "-q", "--hard")
    return shop


@pytest.fixture(scope="session")
def held():
    """Within `held(repo, "history")` workers wait, as if another one were doing that work."""
    fcntl = pytest.importorskip("fcntl")

    @contextmanager
    def hold(repo, work):
        (repo.path / ".git/grepo").mkdir(exist_ok=True)
        with open(repo.path / f".git/grepo/{work}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    return hold


@pytest.fixture
def latin1_name():
    """A file name that is not UTF-8."""
    if sys.platform != "linux":
        pytest.skip("this system refuses such names")
    return os.fsdecode(b"caf\xe9.py")


@pytest.fixture(scope="session")
def until():
    """`until(condition)` waits for a true value, and returns it."""

    def wait(condition):
        deadline = time.monotonic() + 300
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture(scope="session")
def processes_in():
    """`processes_in(folder)` gives the arguments, by id, of those that run in it or name it."""
    if sys.platform != "linux":
        pytest.skip("this reads /proc")

    def find(folder):
        found = {}
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                arguments = os.fsdecode((process / "cmdline").read_bytes()).split("\0")[:-1]
                if str(folder) in arguments or (process / "cwd").readlink() == folder:
                    found[int(process.name)] = arguments
        return found

    return find
